package gateway

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
)

func upstreamOf(t *testing.T, variables map[string]string) *Upstream {
	t.Helper()
	proxy, err := company.ParseProxy(func(name string) string { return variables[name] })
	assert.NilError(t, err)
	return NewUpstream(proxy, nil)
}

func TestNoProxyKeepsHostsOffTheUpstreamProxy(t *testing.T) {
	upstream := upstreamOf(t, map[string]string{
		"HTTPS_PROXY": "proxy:3128", "NO_PROXY": "*.corp.test,.lan.test,git.test:8443,10.1.2.3,10.1.0.9/16,<local>",
	})
	for host, want := range map[string]bool{
		"a.corp.test": true, "lan.test": true, "git.test": true, "digit.test": false, "corp.test.example": false,
	} {
		matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(host) }
		assert.Check(t, cmp.Equal(slices.ContainsFunc(upstream.DirectNames, matches), want), host)
	}
	assert.Equal(t, fmt.Sprint(upstream.DirectAddresses), "[10.1.0.0/16 127.0.0.1/32 ::1/128]")
}

func TestTheGatewayConnectsDirectlyWithoutAnHTTPProxy(t *testing.T) {
	assert.Check(t, upstreamOf(t, nil) == nil)
	assert.Check(t, upstreamOf(t, map[string]string{"HTTPS_PROXY": "socks5://proxy"}) == nil)
}

func TestTheBaseImageIsTheDockerfiles(t *testing.T) {
	dockerfile, err := templates.FS.ReadFile("gateway/Dockerfile")
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(string(dockerfile), "\nARG DEBIAN_IMAGE="+BaseImage+"\n"))
}
