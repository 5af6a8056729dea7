package company

import (
	"errors"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func proxyOf(t *testing.T, variables map[string]string) Proxy {
	t.Helper()
	proxy, err := ParseProxy(func(name string) string { return variables[name] })
	assert.NilError(t, err)
	return proxy
}

func TestAProxyIsReadAsPeopleWriteIt(t *testing.T) {
	for typed, want := range map[string]string{
		"proxy.example:3128":                   "http://proxy.example:3128",
		" HTTP://proxy.example/\r":             "http://proxy.example:80",
		"https://[fd00::1]":                    "https://[fd00::1]:443",
		"socks5h://10.0.0.1":                   "socks5h://10.0.0.1:1080",
		"http://ada:p%40ss@proxy.example:8080": "http://ada:p%40ss@proxy.example:8080",
		`http://CORP\ada:p@s#/%@proxy:8080`:    "http://CORP%5Cada:p%40s%23%2F%25@proxy:8080",
	} {
		variables := proxyOf(t, map[string]string{"https_proxy": typed}).Variables()
		assert.Check(t, cmp.Equal(variables["HTTPS_PROXY"], want))
		assert.Check(t, cmp.Equal(variables["https_proxy"], want))
		assert.Check(t, cmp.Equal(variables["HTTP_PROXY"], ""))
	}
}

func TestABadProxyIsRefusedWithoutItsPassword(t *testing.T) {
	for _, typed := range []string{"http://ada:secret@", "ftp://ada:secret@proxy", "http://ada:secret@proxy/proxy.pac"} {
		_, err := ParseProxy(func(string) string { return typed })
		assert.ErrorContains(t, err, "HTTP_PROXY is not a proxy's address")
		assert.Check(t, !strings.Contains(err.Error(), "secret"))
	}
}

func TestNoProxyAddsUp(t *testing.T) {
	noProxy := func(own string) string {
		return proxyOf(t, map[string]string{"HTTP_PROXY": "proxy", "no_proxy": own}).Variables("db")["NO_PROXY"]
	}
	assert.Equal(t, noProxy(".corp, localhost;db"), ".corp,127.0.0.1,::1,db,host.docker.internal,localhost")
	assert.Equal(t, noProxy("*"), "*")
	assert.Check(t, cmp.Len(proxyOf(t, map[string]string{"NO_PROXY": ".corp"}).Variables("db"), 0))
}

func TestAProxyOnLocalhostMovesOrIsLeftOut(t *testing.T) {
	proxy := proxyOf(t, map[string]string{"HTTP_PROXY": "proxy.example:1", "HTTPS_PROXY": "ada:secret@127.0.0.1:2"})

	moved := proxy.ForContainers(func(string) (string, error) { return HostAlias, nil })
	assert.Equal(t, moved.Variables()["HTTP_PROXY"], "http://proxy.example:1")
	assert.Equal(t, moved.Variables()["HTTPS_PROXY"], "http://ada:secret@host.docker.internal:2")
	assert.Equal(t, moved.LeftOut, "")

	rest := proxy.ForContainers(func(port string) (string, error) { return "", errors.New("open port " + port) })
	assert.Equal(t, rest.Variables()["HTTPS_PROXY"], "")
	assert.Equal(t, rest.LeftOut, "containers cannot reach your proxy at 127.0.0.1:2, and go without it; open port 2")
}

func TestOnlyTheSameLoginUndoesItsMask(t *testing.T) {
	proxy := proxyOf(t, map[string]string{"HTTPS_PROXY": "ada:s%40cret@proxy:1"})
	masked := proxy.Masked().Variables()["HTTPS_PROXY"]
	assert.Check(t, !strings.Contains(masked, "cret"), masked)

	unmasked, err := proxy.Unmask(masked)
	assert.NilError(t, err)
	assert.Equal(t, unmasked, "http://ada:s%40cret@proxy:1")
	assert.DeepEqual(t, Passwords(map[string]string{"https_proxy": unmasked}), []string{"s%40cret", "s@cret"})

	_, err = proxyOf(t, map[string]string{"HTTPS_PROXY": "ada:renewed@proxy:1"}).Unmask(masked)
	assert.ErrorContains(t, err, "`docker sandbox start`")
}
