package org.emdev;

import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongConsumer;
import java.util.function.ToLongFunction;

/**
 * A graph or an executable. Until it is closed, it keeps the arrays, events, kernels and host
 * functions that its nodes use. It belongs to no device, and so does not end with one.
 */
public abstract sealed class Work extends Resource permits Executable, Graph {
  /** Whose nodes are, unless they name another. */
  final Device home;

  /** The arrays that its allocation nodes make. */
  final Queue<DeviceArray> allocations = new ConcurrentLinkedQueue<>();

  /** By a node's handle, until it gets other work; or by the thing itself, for good. */
  private final Map<Object, List<Object>> uses = new ConcurrentHashMap<>();

  Work(long handle, Device home, LongConsumer destroy) {
    super(handle, null, 0, destroy);
    this.home = home;
  }

  /**
   * {@return in a clone or an executable, the node that was made from the original} It can be given
   * other work.
   */
  public Node copyOf(Node original) {
    try {
      return new Node(Core.emd_node_find_copy(handle(), original), original.device(), this);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  void keep(Object key, List<Object> things) {
    uses.put(key, things);
  }

  final void keepForGood(List<Object> things) {
    things.forEach(thing -> keep(thing, List.of(thing)));
  }

  final void drop(Object key) {
    uses.remove(key);
  }

  final List<Object> things() {
    return uses.values().stream().flatMap(List::stream).toList();
  }

  final DeviceArray own(DeviceArray allocation) {
    allocations.add(allocation);
    return allocation;
  }

  /** Repeats a call that lists nodes until there is room for them all. */
  final List<Node> listed(ToLongFunction<long[]> fill) {
    long[] handles = new long[16];
    int count;
    while ((count = Math.toIntExact(fill.applyAsLong(handles))) > handles.length) {
      handles = new long[count];
    }
    return Arrays.stream(handles, 0, count).mapToObj(each -> new Node(each, home, this)).toList();
  }

  @Override
  void forget() {
    uses.clear();
    allocations.clear();
  }
}
