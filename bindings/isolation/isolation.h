/* Workers, as the other bindings need them. */
#ifndef BIND_ISOLATION_H
#define BIND_ISOLATION_H

/* Where in the registry a host may leave the path of the worker's executable. */
#define BIND_WORKER_KEY "clobj.worker"

#endif
