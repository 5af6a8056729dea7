package forge

import (
	"net/http"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// The tests use the real kinds, which import this package, so they cannot be part of it.

func (r Registry) Detect(address string, settings config.Forge) (Kind, Location, error) {
	return r.detect(address, settings)
}

func (r Registry) Connect(kind Kind, place Location, login Credential, network http.RoundTripper, notify func(string)) Connection {
	return r.connect(kind, place, login, network, notify)
}

func (c Connection) Secret() string { return c.login.Secret }
