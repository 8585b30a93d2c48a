package upstream

import "golang.org/x/sys/unix"

func getSendQueueSize(fd int) (bytes int, err error) {
	return unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_NWRITE)
}
