/* A second process: the test program itself, started again to run one of its PEER functions. */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

/* One end of the link between the two. */
typedef struct peer {
  pid_t process;
  int socket;
} peer;

typedef struct ticket {
  unsigned char bytes[EMD_TICKET_BYTES];
} ticket;

typedef void peer_function(peer other);
#define PEER(name) static void name(peer other)

enum { PEER_SOCKET = 100 };

/* Both processes run one program, so the distance between two of its functions is the same in each. */
static inline void play_peer_if_asked(int argc, char **argv) {
  if (argc != 2) return;
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  peer_function *const function = (peer_function *)((intptr_t)play_peer_if_asked + strtol(argv[1], NULL, 10));
  function((peer){getppid(), PEER_SOCKET});
  exit(0);
}

static inline peer start_peer(peer_function *function) {
  int ends[2];
  assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
  char distance[24];
  snprintf(distance, sizeof distance, "%td", (intptr_t)function - (intptr_t)play_peer_if_asked);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], PEER_SOCKET);
  peer started = {.socket = ends[0]};
  assert_int_equal(
      posix_spawn(&started.process, "/proc/self/exe", &actions, NULL, (char *[]){"peer", distance, NULL}, environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  return started;
}

/* The wait status. */
static inline int reap(peer other) {
  int status;
  assert_int_equal(waitpid(other.process, &status, 0), other.process);
  close(other.socket);
  return status;
}

static inline void join(peer other) { assert_int_equal(reap(other), 0); }

static inline void kill_peer(peer other) {
  kill(other.process, SIGKILL);
  assert_int_equal(reap(other), SIGKILL);
}

static inline void send_bytes(peer other, const void *data, size_t bytes) {
  assert_int_equal(send(other.socket, data, bytes, MSG_NOSIGNAL), bytes);
}

static inline void receive_bytes(peer other, void *out_data, size_t bytes) {
  assert_int_equal(recv(other.socket, out_data, bytes, 0), bytes);
}

static inline void send_ticket(peer other, ticket sent) { send_bytes(other, &sent, sizeof sent); }

static inline ticket receive_ticket(peer other) {
  ticket received;
  receive_bytes(other, &received, sizeof received);
  return received;
}

static inline void nudge(peer other) { send_bytes(other, "", 1); }
static inline void await_nudge(peer other) { receive_bytes(other, &(char){0}, 1); }

/* Lets the other process take its next step, and waits until it has. */
static inline void take_turns(peer other) {
  nudge(other);
  await_nudge(other);
}

static inline void send_descriptor(peer other, int descriptor) {
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
  const struct msghdr message = {
      .msg_iov = &(struct iovec){"", 1}, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr *const header = (struct cmsghdr *)control;
  *header =
      (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  assert_int_equal(sendmsg(other.socket, &message, MSG_NOSIGNAL), 1);
}

static inline int receive_descriptor(peer other) {
  int descriptor;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  assert_int_equal(recvmsg(other.socket, &message, 0), 1);
  memcpy(&descriptor, CMSG_DATA((struct cmsghdr *)control), sizeof descriptor);
  return descriptor;
}

static inline int count_descriptors(void) {
  struct dirent **entries;
  const int count = scandir("/proc/self/fd", &entries, NULL, NULL);
  assert_true(count > 0);
  for (int i = 0; i < count; i++) free(entries[i]);
  free((void *)entries);
  return count;
}
