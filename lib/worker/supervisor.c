/* The supervisor process. PR_SET_PDEATHSIG alone could not replace it: that fires when the host's
 * spawning thread ends, does not reach the driver's children, and removes no files. */
#include "worker/supervisor.h"
#include "worker/folders.h"
#include "worker/job.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t told_to_end;

static void on_signal(int number) { told_to_end |= number != SIGCHLD; }

/* Sets the handler of the supervisor's signals, and blocks or unblocks them. The supervisor keeps
 * them blocked except while it sleeps, so that it misses none. */
static void set_signals(void (*handler)(int), int how) {
  static const int numbers[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    sigaction(numbers[i], &(struct sigaction){.sa_handler = handler}, NULL);
    sigaddset(&set, numbers[i]);
  }
  sigprocmask(how, &set, NULL);
}

/* This does not reap the worker, so that its pid cannot be reused before its process group is
 * killed. */
static bool has_ended(pid_t worker) {
  siginfo_t child = {0};
  return waitid(P_PID, (id_t)worker, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid != 0;
}

static void wait_for_the_end(pid_t worker, pid_t host) {
  sigset_t none;
  sigemptyset(&none);
  struct pollfd lifeline = {CLOBJ_LIFELINE_FD, POLLIN, 0};
  /* A fork of the host can keep the lifeline open after the host has gone. */
  while (!told_to_end && !has_ended(worker) && getppid() == host &&
         ppoll(&lifeline, 1, &(struct timespec){.tv_sec = 1}, &none) <= 0)
    continue;
}

/* SIGTERM lets the worker say what it was doing, which matters when its time has run out. */
static void ask_to_end(pid_t worker) {
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  kill(worker, SIGTERM);
  while (!has_ended(worker) && sigtimedwait(&child, NULL, &(struct timespec){.tv_sec = 1}) > 0)
    continue;
}

static int end_group(pid_t worker) {
  int status = 0;
  ask_to_end(worker);
  kill(-worker, SIGKILL);
  waitpid(worker, &status, 0);
  while (waitpid(-worker, NULL, 0) > 0)
    continue;
  return status;
}

/* LLVM ends in this way if it cannot write a file, and so does POCL if the linker cannot. */
static bool aborted_or_failed(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) != 0 : WTERMSIG(status) == SIGABRT;
}

void supervise(bool cache) {
  pid_t host = getppid(), supervisor = getpid();
  set_signals(on_signal, SIG_BLOCK);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  folders_open(cache);

  pid_t worker = fork();
  if (worker == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor)
      _exit(EXIT_FAILURE);
    close(CLOBJ_LIFELINE_FD);
    set_signals(SIG_DFL, SIG_UNBLOCK);
    return;
  }

  int status = W_EXITCODE(EXIT_FAILURE, 0);
  if (worker < 0) {
    perror("fork");
  } else {
    setpgid(worker, worker);
    wait_for_the_end(worker, host);
    status = end_group(worker);
  }

  clobj_error error = {0};
  bool full = aborted_or_failed(status) && folders_are_full(&error);
  folders_close();
  if (full)
    job_fail(&error);
  send(CLOBJ_LIFELINE_FD, &status, sizeof status, MSG_NOSIGNAL);
  exit(EXIT_SUCCESS);
}
