// Preloaded, it makes a program see a file system without locks, as some clusters have.
#include <cerrno>

extern "C" int flock(int, int) {
    errno = ENOLCK;
    return -1;
}
