// Usage: floor VIEWERS TOPICS LEAD_MS JOIN_OVER_MS STAY_SECONDS PORT...
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 1024, NAP_US = 2000, JOIN_STEP_MS = 5, FIRST_PORT_ARG = 6 };

static const char HANDSHAKE[] =
    "GET /live/topic-%u HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n";

static char buffer[65536];

static void require(int holds, const char *what) {
  if (holds) return;
  perror(what);
  exit(1);
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// An event's data is the socket, with the topic in the upper half for as long as the handshake is still to be sent.
static void greet(int poller, int operation, int fd, unsigned topic) {
  int sent = write(fd, buffer, sprintf(buffer, HANDSHAKE, topic)) > 0;
  require(sent || errno == EAGAIN, "write");
  struct epoll_event interest = {sent ? EPOLLIN : EPOLLOUT, {.u64 = (uint64_t)(sent ? 0 : topic) << 32 | fd}};
  require(epoll_ctl(poller, operation, fd, &interest) == 0, "epoll_ctl");
}

static void join(int poller, int port, unsigned topic) {
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  require(fd >= 0, "socket");
  require(connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno == EINPROGRESS, "connect");
  greet(poller, EPOLL_CTL_ADD, fd, topic);
}

int main(int argc, char **argv) {
  if (argc <= FIRST_PORT_ARG) return 2;
  int viewers = atoi(argv[1]), topics = atoi(argv[2]), ports = argc - FIRST_PORT_ARG;
  double start_ms = now_ms() + atof(argv[3]), over_ms = atof(argv[4]);
  alarm(atoi(argv[5]));
  int poller = epoll_create1(0);
  struct epoll_event events[BATCH];

  for (int started = 0;;) {
    for (; started < viewers && now_ms() >= start_ms + over_ms * started / viewers; started++)
      join(poller, atoi(argv[FIRST_PORT_ARG + started % ports]), started % topics + 1);
    int ready = epoll_wait(poller, events, BATCH, started < viewers ? JOIN_STEP_MS : -1);
    for (int index = 0; index < ready; index++) {
      int fd = (int)events[index].data.u64;
      unsigned topic = events[index].data.u64 >> 32;
      if (topic) greet(poller, EPOLL_CTL_MOD, fd, topic);
      else require(read(fd, buffer, sizeof buffer) > 0, "read");
    }
    // No shorter than Grandstand's nap: waking for each packet costs both ends more than the reading does.
    if (ready > 0 && ready < BATCH) usleep(NAP_US);
  }
}
