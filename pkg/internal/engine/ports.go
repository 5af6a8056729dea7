package engine

import (
	"regexp"
	"strconv"
)

var busyPort = regexp.MustCompile(`did not start: .*127\.0\.0\.1:(\d+).*(already allocated|already in use|forbidden by its access permissions)`)

// BusyPort returns the port that kept a service from starting. The engine
// reports this in prose only.
func BusyPort(err error) (port int, busy bool) {
	if err == nil {
		return 0, false
	}
	match := busyPort.FindStringSubmatch(err.Error())
	if match == nil {
		return 0, false
	}
	port, err = strconv.Atoi(match[1])
	return port, err == nil
}
