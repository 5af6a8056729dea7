package engine

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func TestAccess(t *testing.T) {
	me, root := names.User{UID: 501, GID: 20}, names.User{}
	const desktop = "Docker Desktop"
	for name, c := range map[string]struct {
		platform Platform
		want     Access
	}{
		"plain Linux":          {Platform{HostOS: "linux", HostUser: me, SecurityOptions: []string{"name=seccomp,profile=builtin"}}, Access{User: me}},
		"rootless":             {Platform{HostOS: "linux", HostUser: me, SecurityOptions: []string{"name=rootless"}}, Access{User: root}},
		"SELinux":              {Platform{HostOS: "linux", HostUser: me, SecurityOptions: []string{"name=selinux"}}, Access{User: me, DisableSELinux: true}},
		"rootless and SELinux": {Platform{HostOS: "linux", HostUser: me, SecurityOptions: []string{"name=selinux", "name=rootless"}}, Access{DisableSELinux: true}},
		"Desktop on macOS":     {Platform{HostOS: "darwin", HostUser: me, OperatingSystem: desktop}, Access{User: me}},
		"Desktop on Linux":     {Platform{HostOS: "linux", HostUser: me, OperatingSystem: desktop, KernelVersion: "6.10.14-linuxkit"}, Access{User: root}},
		"Desktop from WSL":     {Platform{HostOS: "linux", HostUser: me, OperatingSystem: desktop, KernelVersion: "5.15.167.4-microsoft-standard-WSL2"}, Access{User: me}},
		"Desktop on Windows":   {Platform{HostOS: "windows", HostUser: names.User{UID: -1, GID: -1}, OperatingSystem: desktop}, Access{User: names.User{UID: 1000, GID: 1000}}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.platform.Access(), c.want) })
	}
}
