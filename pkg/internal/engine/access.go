package engine

import (
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Platform is what an engine says about itself, and the system that we run on.
type Platform struct {
	OperatingSystem string
	KernelVersion   string
	SecurityOptions []string
	HostOS          string
	HostUser        names.User // a negative UID on Windows
}

// Access is how containers get at the host's files.
type Access struct {
	User names.User
	// DisableSELinux turns SELinux's separation off for the containers that bind the host's
	// files. Relabelling those, the other way, would alter the user's repository.
	DisableSELinux bool
}

// Access decides on the user and the mount options.
func (p Platform) Access() Access {
	has := func(option string) bool {
		return slices.ContainsFunc(p.SecurityOptions, func(entry string) bool {
			return strings.Split(entry, ",")[0] == "name="+option
		})
	}
	access := Access{User: p.HostUser, DisableSELinux: has("selinux")}
	switch {
	case has("rootless"):
		access.User = names.User{} // root in a container is the host's user, and any other id is nobody's
	case p.OperatingSystem == "Docker Desktop" && p.HostOS == "linux" && !strings.Contains(p.KernelVersion, "microsoft"):
		access.User = names.User{} // its file sharing maps ids in the same way, except under WSL
	case p.HostUser.UID < 0:
		access.User = names.User{UID: 1000, GID: 1000} // Windows has no ids, and its shares take any
	}
	return access
}
