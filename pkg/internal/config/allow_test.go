package config

import (
	"net/netip"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestParseHost(t *testing.T) {
	for text, want := range map[string]Host{
		"Example.COM.":       {Name: "example.com"},
		"*.example.com:8443": {Name: "*.example.com", Port: 8443},
		"10.1.2.3":           {Addresses: netip.MustParsePrefix("10.1.2.3/32")},
		"10.1.2.3/24:5432":   {Addresses: netip.MustParsePrefix("10.1.2.0/24"), Port: 5432},
		"[fd00::1]:80":       {Addresses: netip.MustParsePrefix("fd00::1/128"), Port: 80},
	} {
		host, err := ParseHost(text)
		assert.Check(t, err == nil && host == want, "%s: %v, %v", text, host, err)
	}
	for _, text := range []string{
		"", "*", "*example.com", "a.*.com", ".example.com", "https://example.com", "example.com/path", "example.com:0", "example.com:http",
		"a.com b.com", "a.com\nhttp_access allow all", "bücher.example", "2130706433", "0x7f.1", "0.0.0.0/0", "-n", strings.Repeat("a.", 130) + "com",
	} {
		_, err := ParseHost(text)
		assert.Check(t, err != nil, "%q was taken", text)
	}
}

func TestAnAllowlistIsOnWheneverItsKeyIsThere(t *testing.T) {
	for text, want := range map[string]int{"allow:": 0, "allow: []": 0, "allow: a.com": 1, "allow: [a.com, b.com]": 2, "<<: {allow: }": 0} {
		cfg, err := load(t, map[string]string{FileName: "network:\n  " + text})
		assert.NilError(t, err)
		assert.Check(t, cfg.Network.Allow != nil && len(*cfg.Network.Allow) == want, text)
	}
	cfg, err := load(t, map[string]string{FileName: "network: {subnets: 10.0.0.0/16}"})
	assert.NilError(t, err)
	assert.Check(t, cfg.Network.Allow == nil)
}

func TestBadGuardsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"network:\n  allow:\n    - *.example.com":                   "line 3: a value that starts with * needs quotes",
		"network:\n  allow:\n    - a.com\n    - http://example.com": "line 4: \"http://example.com\" is not a host",
		"network:\n  allow:\n    - example.com: 443":                "line 3: \"network.allow[]\" takes a single value",
		"network:\n  alow: []":                                      `did you mean "allow"`,
		"network: none":                                             `line 1: "network" takes keys`,
		"network: {allow: [" + strings.Repeat("a.com,", 401) + "]}": "limit of 400",
		"limits: {memory: 512}":                                     "such as 512m",
		"limits: {cpus: 0}":                                         "number of cores",
		"limits: {cpus: .nan}":                                      "number of cores",
		"limits: {pids: -1}":                                        "number of processes",
	} {
		_, err := load(t, map[string]string{FileName: text})
		assert.Check(t, cmp.ErrorContains(err, want))
	}
}
