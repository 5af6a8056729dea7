package engine

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestRemoteEndpoints(t *testing.T) {
	for host, machine := range map[string]string{
		"unix:///tmp/engine.sock":        "",
		"npipe:////./pipe/docker_engine": "",
		"ssh://me@example.com:2222":      "me@example.com",
		"tcp://example.com:2376":         "example.com",
	} {
		endpoint := Endpoint{Host: host}
		assert.Equal(t, endpoint.Remote(), machine != "", host)
		assert.Equal(t, endpoint.Machine(), machine)
	}
}
