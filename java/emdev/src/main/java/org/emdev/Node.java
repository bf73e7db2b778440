package org.emdev;

import java.util.List;
import java.util.function.Function;

/**
 * A place in a graph or an executable, which it keeps from being collected. Closing it does
 * nothing.
 *
 * <p>Use it as a stream, once, to give it work. Doing so again replaces that with other work of the
 * same kind.
 */
public final class Node extends Target {
  /** What a node does. The ordinals are the values of {@code emd_node_kind}. */
  public enum Kind {
    /** Nothing. */
    EMPTY,
    /** A copy or a write. */
    COPY,
    /** A fill. */
    FILL,
    /** A host function. */
    HOST,
    /** A built-in or native kernel. */
    KERNEL,
    /** A record of an event. */
    RECORD_EVENT,
    /** A wait for an event. */
    WAIT_EVENT,
    /** A wait for a word. */
    WAIT_VALUE,
    /** Another graph. */
    CHILD,
    /** An allocation. */
    ALLOC,
    /** A free. */
    FREE
  }

  private final long number;

  Node(long handle, Device device, Work work) {
    super(handle, device, work);
    number = handle;
  }

  /** {@return what it does} */
  public Kind kind() {
    return Kind.values()[read(emd_node_info::getKind)];
  }

  /** {@return whether it has not been disabled} */
  public boolean isEnabled() {
    return read(emd_node_info::getIs_enabled);
  }

  /** Makes a copy, fill or kernel node act as an empty one, or as itself again. */
  public void setEnabled(boolean isEnabled) {
    Core.emd_node_set_enabled(this, isEnabled);
  }

  /** {@return the nodes that it directly follows} */
  public List<Node> predecessors() {
    return work.listed(handles -> Core.emd_node_get_predecessors(this, handles));
  }

  /** {@return the nodes that directly follow it} */
  public List<Node> successors() {
    return work.listed(handles -> Core.emd_node_get_successors(this, handles));
  }

  /** Takes it and its edges out of the graph. */
  public void remove() {
    Core.emd_node_destroy(this);
    work.drop(number);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Node node && node.number == number;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(number);
  }

  @Override
  void keep(Work graph, List<Object> things) {
    graph.keep(number, things);
  }

  @Override
  boolean isForGraph() {
    return true;
  }

  @Override
  void used(Event event) {
    keep(event, null, null);
  }

  private <T> T read(Function<emd_node_info, T> field) {
    try (var info = new emd_node_info()) {
      Core.emd_node_get_info(this, info);
      return field.apply(info);
    }
  }
}
