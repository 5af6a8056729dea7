package company

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// HTTPTransport returns a transport for calls from the host. It trusts the system's authorities and
// the user's `certificates`, and uses the proxy that the environment names.
func HTTPTransport(cfg config.Config) (*http.Transport, error) {
	certificates, err := LoadCertificates(cfg)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	proxyFor := httpproxy.FromEnvironment().ProxyFunc()
	transport.Proxy = func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL) }
	if len(certificates) == 0 {
		return transport, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil { // the system has none that we can read
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(certificates.PEM()))
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return transport, nil
}
