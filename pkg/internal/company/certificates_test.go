package company

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func privateServer(t *testing.T) (server *httptest.Server, der, block string) {
	server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "hello")
	}))
	t.Cleanup(server.Close)
	der = string(server.Certificate().Raw)
	return server, der, encode("CERTIFICATE", der)
}

func encode(kind, content string) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(content)}))
}

func listing(t *testing.T, content string) config.Config {
	file := filepath.Join(t.TempDir(), "ca.pem")
	assert.NilError(t, os.WriteFile(file, []byte(content), 0o600))
	return config.Config{User: config.User{Certificates: config.List{file}}}
}

func TestACertificateReadsTheSameHoweverItIsSaved(t *testing.T) {
	_, der, block := privateServer(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(block)
	assert.NilError(t, err)
	for name, content := range map[string]string{
		"PEM":                      block,
		"DER":                      der,
		"BOM and CRLF":             "\ufeff" + strings.ReplaceAll(block, "\n", "\r\n"),
		"UTF-16":                   utf16,
		"indented, below a title":  "Company root\n  " + strings.ReplaceAll(block, "\n", "\n  "),
		"twice, with no line feed": strings.TrimSpace(block) + block,
		"beside its key":           encode("PRIVATE KEY", "secret") + block,
		"with OpenSSL's settings":  encode("TRUSTED CERTIFICATE", der+"\x30\x00"),
	} {
		t.Run(name, func(t *testing.T) {
			found, err := LoadCertificates(listing(t, content))
			assert.NilError(t, err)
			assert.DeepEqual(t, found, Certificates{block})
		})
	}
}

func TestABadCertificateFileIsNamed(t *testing.T) {
	_, _, block := privateServer(t)
	at := func(path string) config.Config {
		return config.Config{User: config.User{Certificates: config.List{path}}}
	}
	for want, cfg := range map[string]config.Config{
		"does not exist":                     at(filepath.Join(t.TempDir(), "missing.pem")),
		"is not a file":                      at(t.TempDir()),
		"holds no certificate; export":       listing(t, ""),
		"holds no certificate":               listing(t, "<html>Please log in</html>"),
		"holds a private key":                listing(t, encode("RSA PRIVATE KEY", "secret")),
		"is in the PKCS #7 format":           listing(t, encode("PKCS7", "bundle")),
		"is damaged in certificate number 2": listing(t, block+block[:300]),
	} {
		_, err := LoadCertificates(cfg)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, filepath.Base(cfg.User.Certificates[0]))
	}
}

func TestTheTransportTrustsTheCertificates(t *testing.T) {
	server, _, block := privateServer(t)
	get := func(cfg config.Config) error {
		transport, err := HTTPTransport(cfg)
		assert.NilError(t, err)
		response, err := (&http.Client{Transport: transport}).Get(server.URL)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	assert.ErrorContains(t, get(config.Config{}), "certificate")
	assert.NilError(t, get(listing(t, block)))
}

func TestTheTransportUsesTheProxy(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "")
	t.Setenv("https_proxy", "proxy.example:3128")
	t.Setenv("NO_PROXY", "inside.example")
	transport, err := HTTPTransport(config.Config{})
	assert.NilError(t, err)
	proxy, err := transport.Proxy(httptest.NewRequest(http.MethodGet, "https://api.example/", nil))
	assert.NilError(t, err)
	assert.Equal(t, proxy.String(), "http://proxy.example:3128")
	proxy, err = transport.Proxy(httptest.NewRequest(http.MethodGet, "https://inside.example/", nil))
	assert.NilError(t, err)
	assert.Assert(t, proxy == nil)
}
