/* relay PORT MICROSECONDS: forwards loopback connections to PORT, and holds every byte for that long in each direction.
 * It keeps reading while bytes are held, so a client that pipelines its requests pays the delay once.
 * It prints the port that it listens on, and ends when its standard input does. */
#define _GNU_SOURCE
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SOCKETS = 4096, MOST_EVENTS = 64, SECOND = 1000000000 };

/* What one read gave. An empty packet is the end of its stream. */
struct packet {
  struct packet *next;
  int64_t arrival;
  int socket;
  size_t size, written;
  char bytes[];
};

struct queue {
  struct packet *head, *tail;
};

static struct end {
  int other;
  bool reading, writing;
  struct queue arrived;
} ends[MOST_SOCKETS];

/* The delay is constant, so one queue keeps the packets of all connections in order of arrival. */
static struct queue on_the_wire;
static int64_t delay;
static int events;

static void require(bool holds, const char *what) {
  if (!holds) {
    perror(what);
    exit(1);
  }
}

static int64_t nanos(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t) time.tv_sec * SECOND + time.tv_nsec;
}

static void push(struct queue *queue, struct packet *packet) {
  packet->next = NULL;
  if (queue->head == NULL) {
    queue->head = packet;
  } else {
    queue->tail->next = packet;
  }
  queue->tail = packet;
}

static struct packet *pop(struct queue *queue) {
  struct packet *packet = queue->head;
  queue->head = packet->next;
  return packet;
}

static void read_all(int socket) {
  static char buffer[1 << 16];
  struct end *end = &ends[socket];
  while (end->reading) {
    ssize_t got = recv(socket, buffer, sizeof buffer, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN) {
      return;
    }
    end->reading = got > 0;
    size_t size = end->reading ? got : 0;
    struct packet *packet = malloc(sizeof *packet + size);
    require(packet != NULL, "malloc");
    *packet = (struct packet) {.arrival = nanos() + delay, .socket = end->other, .size = size};
    memcpy(packet->bytes, buffer, size);
    push(&on_the_wire, packet);
  }
}

static void end_stream(int socket) {
  struct end *end = &ends[socket];
  shutdown(socket, SHUT_WR);
  end->writing = false;
  if (!ends[end->other].writing) {
    close(end->other);
    close(socket);
  }
}

/* Stops at a full socket, whose next event resumes it. What a broken socket refuses is dropped. */
static void write_arrived(int socket) {
  struct queue *arrived = &ends[socket].arrived;
  for (struct packet *packet; (packet = arrived->head) != NULL; free(pop(arrived))) {
    if (packet->size == 0) {
      end_stream(socket);
    }
    while (packet->written < packet->size) {
      ssize_t put = send(socket, packet->bytes + packet->written, packet->size - packet->written,
                         MSG_DONTWAIT | MSG_NOSIGNAL);
      if (put < 0 && errno == EAGAIN) {
        return;
      }
      packet->written = put < 0 ? packet->size : packet->written + put;
    }
  }
}

static void watch(int socket, uint32_t kinds) {
  struct epoll_event event = {.events = kinds, .data.fd = socket};
  require(epoll_ctl(events, EPOLL_CTL_ADD, socket, &event) == 0, "epoll_ctl");
}

static void open_end(int socket, int other) {
  int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ends[socket] = (struct end) {.other = other, .reading = true, .writing = true};
  watch(socket, EPOLLIN | EPOLLOUT | EPOLLET);
}

static void admit(int listener, const struct sockaddr_in *target) {
  int client = accept(listener, NULL, NULL);
  int server = socket(AF_INET, SOCK_STREAM, 0);
  if (client >= 0 && client < MOST_SOCKETS && server >= 0 && server < MOST_SOCKETS
      && connect(server, (const struct sockaddr *) target, sizeof *target) == 0) {
    open_end(client, server);
    open_end(server, client);
  } else {
    perror("relay: a connection was refused");
    close(client);
    close(server);
  }
}

/* Gives false once standard input has ended. */
static bool await_work(void) {
  struct pollfd sources[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = events, .events = POLLIN}};
  int64_t left = on_the_wire.head == NULL ? SECOND : on_the_wire.head->arrival - nanos();
  if (left > 0) {
    ppoll(sources, 2, &(struct timespec) {left / SECOND, left % SECOND}, NULL);
  }
  return sources[0].revents == 0;
}

int main(int count, char **arguments) {
  if (count != 3) {
    fputs("usage: relay PORT MICROSECONDS\n", stderr);
    return 2;
  }
  struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct sockaddr_in target = own;
  target.sin_port = htons(atoi(arguments[1]));
  delay = atoll(arguments[2]) * 1000;
  /* The default slack would add up to 50 microseconds to each wait. */
  prctl(PR_SET_TIMERSLACK, 1);

  int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  socklen_t length = sizeof own;
  require(bind(listener, (struct sockaddr *) &own, length) == 0 && listen(listener, SOMAXCONN) == 0
          && getsockname(listener, (struct sockaddr *) &own, &length) == 0, "listen");
  events = epoll_create1(0);
  watch(listener, EPOLLIN);
  printf("%d\n", ntohs(own.sin_port));
  fflush(stdout);

  while (await_work()) {
    struct epoll_event ready[MOST_EVENTS];
    for (int i = 0, n = epoll_wait(events, ready, MOST_EVENTS, 0); i < n; i++) {
      int socket = ready[i].data.fd;
      if (socket == listener) {
        admit(listener, &target);
      } else {
        read_all(socket);
        write_arrived(socket);
      }
    }
    while (on_the_wire.head != NULL && on_the_wire.head->arrival <= nanos()) {
      struct packet *packet = pop(&on_the_wire);
      push(&ends[packet->socket].arrived, packet);
      write_arrived(packet->socket);
    }
  }
  return 0;
}
