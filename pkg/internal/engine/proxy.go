package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/docker/api/types/network"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// proxyProbeTime is how long a proxy on this machine gets to accept a connection.
const proxyProbeTime = time.Second

// knownProxy is an engine's proxy, once it has been asked for.
type knownProxy struct {
	once  sync.Once
	proxy company.Proxy
	err   error
}

// Proxy returns the proxy for the engine's containers: that of Docker's `proxies` setting, or else the environment's.
// It asks the engine only about one on localhost.
func (e *Engine) Proxy(ctx context.Context) (company.Proxy, error) {
	known := e.proxy
	known.once.Do(func() {
		if known.proxy, known.err = e.usersProxy(); known.err == nil {
			known.proxy = known.proxy.ForContainers(func(port string) (string, error) { return e.hostFor(ctx, port) })
		}
	})
	return known.proxy, known.err
}

func (e *Engine) usersProxy() (company.Proxy, error) {
	settings := e.cli.ConfigFile()
	configured := types.MappingWithEquals(settings.ParseProxyConfig(e.api.DaemonHost(), nil)).ToMapping()
	proxy, err := company.ParseProxy(func(name string) string { return configured[name] })
	if err != nil {
		return proxy, fmt.Errorf("`proxies` in %s: %w", settings.Filename, err)
	}
	if proxy.FromDocker = proxy.IsSet(); proxy.FromDocker {
		return proxy, nil
	}
	proxy, err = company.ParseProxy(os.Getenv)
	if proxy.IsSet() && (Endpoint{Host: e.Host()}).Remote() {
		return company.Proxy{LeftOut: "containers on a remote engine do not get this machine's proxy; " +
			"if they need one, name it under `proxies` in " + settings.Filename}, nil
	}
	return proxy, err
}

// hostFor returns the address at which containers reach a port of this machine's localhost.
func (e *Engine) hostFor(ctx context.Context, port string) (string, error) {
	elsewhere := errors.New("name it by an address that the engine's machine can reach")
	if (Endpoint{Host: e.Host()}).Remote() {
		return "", elsewhere
	}
	info, err := e.api.Info(ctx)
	if err != nil {
		return "", err
	}
	if runtime.GOOS != "linux" || info.OperatingSystem == "Docker Desktop" {
		return company.HostAlias, nil
	}
	bridge, _ := e.api.NetworkInspect(ctx, network.NetworkBridge, network.InspectOptions{})
	if len(bridge.IPAM.Config) == 0 || strings.Contains(strings.Join(info.SecurityOptions, ","), "rootless") {
		return "", elsewhere
	}
	host := bridgeAddress(bridge.IPAM.Config[0])
	address := net.JoinHostPort(host, port)
	connection, err := (&net.Dialer{Timeout: proxyProbeTime}).DialContext(ctx, "tcp", address)
	if err != nil {
		return "", fmt.Errorf("have it listen on %s too, which is this machine's address on Docker's bridge", address)
	}
	return host, connection.Close()
}

// bridgeAddress allows for an engine that has yet to report the gateway, which is then the subnet's first address.
func bridgeAddress(pool network.IPAMConfig) string {
	if subnet, err := netip.ParsePrefix(pool.Subnet); pool.Gateway == "" && err == nil {
		return subnet.Addr().Next().String()
	}
	return pool.Gateway
}

// unmaskProxy puts the proxy's login into the variables of those services that are to have it.
func (e *Engine) unmaskProxy(ctx context.Context, p *types.Project) error {
	for name, service := range p.Services {
		if service.Labels[names.LabelProxy] == "" {
			continue
		}
		proxy, err := e.Proxy(ctx)
		if err != nil {
			return err
		}
		for variable, value := range service.Environment.ToMapping() {
			if value, err = proxy.Unmask(value); err != nil {
				return fmt.Errorf("service %q: %w", name, err)
			}
			service.Environment[variable] = &value
		}
	}
	return nil
}

// buildThroughProxy gives the proxy to our own images' builds. Builders keep these arguments out of the image.
func (e *Engine) buildThroughProxy(ctx context.Context, p *types.Project) error {
	for _, service := range p.Services {
		if service.Build == nil || service.Build.Labels[names.LabelGlobal] == "" {
			continue
		}
		proxy, err := e.Proxy(ctx)
		if err != nil {
			return err
		}
		service.Build.Args = types.Mapping(proxy.Variables()).ToMappingWithEquals().OverrideBy(service.Build.Args)
	}
	return nil
}
