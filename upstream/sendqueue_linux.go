package upstream

import "golang.org/x/sys/unix"

func getSendQueueSize(fd int) (bytes int, err error) { return unix.IoctlGetInt(fd, unix.SIOCOUTQ) }
