//go:build long

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

const (
	proxyUser = `CORP\ada`
	// proxyPassword has characters that mean something in a URL, to Squid, to Compose and in XML.
	proxyPassword = `Quince7 p@ss:%41$x#&<"`
	// codexLoginHost is a name that the proxy answers for itself, as one that decrypts TLS does.
	codexLoginHost = "auth.openai.com"
)

// companyNetwork is a proxy that needs a password, and the only way to the names in .company.example,
// which no resolver knows. Their certificate comes from a private authority.
type companyNetwork struct {
	authority []byte // in DER
	port      string
	sites     sync.Map // handlers by host name; the others answer "reached"

	secure *httptest.Server
	mu     sync.Mutex
	asked  []string
}

// newCompanyNetwork has the proxy listen on an address, or on all of them for "".
func newCompanyNetwork(t *testing.T, address string) *companyNetwork {
	t.Helper()
	needThrowawayEngine(t)
	n := &companyNetwork{}
	n.secure = httptest.NewUnstartedServer(http.HandlerFunc(n.serveSite))
	n.secure.TLS = &tls.Config{Certificates: []tls.Certificate{n.issueCertificates(t)}}
	n.secure.StartTLS()
	t.Cleanup(n.secure.Close)

	listener, err := net.Listen("tcp", address+":0")
	assert.NilError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	_, n.port, _ = net.SplitHostPort(listener.Addr().String())
	go func() { _ = http.Serve(listener, http.HandlerFunc(n.serveProxy)) }()
	return n
}

// issueCertificates makes the same ones each time, so that the images that trust them are built once.
func (n *companyNetwork) issueCertificates(t *testing.T) tls.Certificate {
	t.Helper()
	newKey := func(seed string) *ecdsa.PrivateKey {
		scalar := sha256.Sum256([]byte(seed))
		key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), scalar[:])
		assert.NilError(t, err)
		return key
	}
	rootKey, siteKey := newKey("authority"), newKey("site")
	root := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "Company authority"},
		NotBefore: time.Unix(0, 0), NotAfter: time.Unix(1<<32, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	site := &x509.Certificate{
		SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "Sites"},
		DNSNames:  []string{"*.company.example", codexLoginHost},
		NotBefore: root.NotBefore, NotAfter: root.NotAfter, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	var err error
	n.authority, err = x509.CreateCertificate(nil, root, root, rootKey.Public(), rootKey)
	assert.NilError(t, err)
	issued, err := x509.CreateCertificate(nil, site, root, siteKey.Public(), rootKey)
	assert.NilError(t, err)
	return tls.Certificate{Certificate: [][]byte{issued}, PrivateKey: siteKey}
}

func (n *companyNetwork) serveSite(response http.ResponseWriter, request *http.Request) {
	if site, found := n.sites.Load(request.Host); found {
		site.(http.Handler).ServeHTTP(response, request)
		return
	}
	fmt.Fprint(response, "reached")
}

func (n *companyNetwork) serveProxy(response http.ResponseWriter, request *http.Request) {
	n.mu.Lock()
	n.asked = append(n.asked, request.URL.Hostname())
	n.mu.Unlock()
	_, isServed := n.sites.Load(request.URL.Hostname())
	login := &http.Request{Header: http.Header{"Authorization": request.Header["Proxy-Authorization"]}}
	switch user, password, _ := login.BasicAuth(); {
	case user != proxyUser || password != proxyPassword:
		response.Header().Set("Proxy-Authenticate", `Basic realm="company"`)
		response.WriteHeader(http.StatusProxyAuthRequired)
	case !isServed && !strings.HasSuffix(request.URL.Hostname(), ".company.example"):
		response.WriteHeader(http.StatusForbidden)
	case request.Method == http.MethodConnect:
		n.tunnel(response)
	default:
		n.serveSite(response, request)
	}
}

func (n *companyNetwork) tunnel(response http.ResponseWriter) {
	site, err := net.Dial("tcp", n.secure.Listener.Addr().String())
	if err != nil {
		return
	}
	defer site.Close()
	client, buffered, err := http.NewResponseController(response).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		_, _ = io.Copy(site, buffered)
		_ = site.Close()
	}()
	_, _ = io.Copy(client, site)
}

func (n *companyNetwork) wasAsked(host string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Contains(n.asked, host)
}

// url is the proxy's address on the host.
func (n *companyNetwork) url() string {
	return (&url.URL{Scheme: "http", User: url.UserPassword(proxyUser, proxyPassword), Host: "localhost:" + n.port}).String()
}

// trusting returns the user with a config.yaml of their own, which lists the authority as Windows would save it.
func (u user) trusting(n *companyNetwork) user {
	u.t.Helper()
	saved := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: n.authority}))
	u.write(u.home+"/company ca.pem", "\ufeff"+strings.ReplaceAll(saved, "\n", "\r\n"))
	u.write(u.home+"/own/config.yaml", "certificates: [~/company ca.pem]\n")
	return u.with("DOCKER_SANDBOX_HOME=" + u.home + "/own")
}

// newCompanyRepo is of a user behind the proxy, whose npm installs nothing unless it reaches the company's registry.
func newCompanyRepo(t *testing.T, n *companyNetwork) user {
	t.Helper()
	u := newUser(t).install()
	node := u.imageOf("FROM " + nodeImage() + `
RUN mkdir /checked && printf '%s\n' '#!/bin/sh -e' \
      'npm=/usr/local/bin/npm' \
      '[ "$1" != install ] || $npm ping --offline=false --fetch-retries=0 --registry=https://npm.company.example' \
      'exec $npm "$@"' >/checked/npm && chmod 755 /checked/npm
ENV PATH=/checked:$PATH`)
	n.sites.Store("npm.company.example", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	return u.trusting(n).with("SANDBOX_NODE_IMAGE="+node, "HTTPS_PROXY="+n.url(), "http_proxy="+n.url()).initRepo("app")
}

// companyModel starts a scripted API at https://api.company.example, and points Claude and Codex at it.
func (u user) companyModel(n *companyNetwork) (user, model) {
	u.t.Helper()
	m := u.modelOn("bridge")
	address := u.run("docker", "inspect", "--format", "{{.NetworkSettings.Networks.bridge.IPAddress}}", m.container)
	n.sites.Store("api.company.example", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address + ":8080"}))
	const api = "https://api.company.example"
	return u.withModelKeys().with("ANTHROPIC_BASE_URL="+api, "OPENAI_BASE_URL="+api+"/v1"), m
}

// assertHidesProxyPassword looks in the state, in the labels and in the images of the sandbox "topic", and in output.
func (u user) assertHidesProxyPassword(output ...string) {
	u.t.Helper()
	const start = "Quince7" // which no way of escaping changes
	u.try("grep", "-rl", start, u.path(".git"), u.home+"/own").Assert(u.t, icmd.Expected{ExitCode: 1})
	for _, container := range u.resources("container", u.inspect("topic").Project) {
		image := u.run("docker", "inspect", "--format", "{{.Config.Image}}", container)
		output = append(output, u.run("docker", "inspect", "--format", "{{.Config.Labels}}", container),
			u.run("docker", "history", "--no-trunc", image), u.run("docker", "image", "inspect", image))
	}
	for _, text := range append(output, u.must("config", "topic"), u.must("compose", "topic", "--", "config")) {
		assert.Check(u.t, !strings.Contains(text, start), text)
	}
}

const webService = `services:
  web:
    image: ${SANDBOX_NODE_IMAGE}
    command: [node, -e, "http.createServer((_, reply) => reply.end('inside')).listen(80)"]
    stop_signal: SIGKILL
`

func TestARunGoesThroughTheCompanysProxyAndTrustsItsAuthority(t *testing.T) {
	t.Parallel()
	n := newCompanyNetwork(t, "")
	r, m := newCompanyRepo(t, n).companyModel(n)
	r.commitFiles(map[string]string{
		"compose.yaml": webService,
		"sandbox.yaml": "workspace: {setup: 'curl -fsS https://files.company.example >/opt/fetched'}\n",
	})
	started := r.start("topic")
	const fetch = "curl -fsS https://docs.company.example http://docs.company.example http://web"
	assert.Equal(t, r.sh("topic", "cat /opt/fetched; "+fetch), "reachedreachedreachedinside")
	assert.Check(t, !n.wasAsked("web"))

	m.script(shellStep("env | grep -i _proxy"), commitStep("Add the work"), textStep("It is "+proxyPassword+"\n"+completeSignal))
	run := r.runAgent("topic", 0, "complete", "--timeout", "3m")
	assert.Equal(t, r.lastSubject("topic"), "Add the work")
	r.assertHidesProxyPassword(started.Combined(), run.View, run.Reply)

	// Compose's own commands give a container the same variables, and so keep it.
	workspace := r.container("topic", "workspace")
	r.must("compose", "topic", "--", "up", "--detach")
	assert.Equal(t, r.container("topic", "workspace"), workspace)
	assertFails(t, r.with("HTTPS_PROXY=", "http_proxy=").sandbox("compose", "topic", "--", "up", "--detach"), 1, "password")

	var loginArrived atomic.Bool
	n.sites.Store("login.company.example", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { loginArrived.Store(true) }))
	login := r.sandbox("login", "codex", "--", "--device-auth", "--experimental_issuer", "https://login.company.example")
	assert.Check(t, loginArrived.Load(), login.Combined())
}

func TestABrowsersLoginReturnsToTheHostsLocalhost(t *testing.T) {
	t.Parallel()
	n := newCompanyNetwork(t, "")
	r := newCompanyRepo(t, n).withModelURLs()
	tokens := decode[struct{ Tokens json.RawMessage }](t, expiredCodexLogin()).Tokens
	n.sites.Store(codexLoginHost, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.FormValue("code") != "granted" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = w.Write(tokens)
	}))

	login := r.background("login", "codex")
	login.expect("https://" + codexLoginHost + "/oauth/authorize?")
	query, err := url.ParseQuery(strings.TrimSpace(login.expect("\n")))
	assert.NilError(t, err)
	page, err := http.Get("http://localhost:1455/auth/callback?code=granted&state=" + query.Get("state"))
	assert.NilError(t, err)
	assert.NilError(t, page.Body.Close())

	assert.Equal(t, page.StatusCode, http.StatusOK)
	assert.Equal(t, login.wait(), 0)
	assertContains(t, r.inLogin("codex", "cat auth.json"), "refresh-0")
}

func TestTheGatewayGoesThroughTheCompanysProxy(t *testing.T) {
	t.Parallel()
	n := newCompanyNetwork(t, "")
	r, m := newCompanyRepo(t, n).companyModel(n)
	r.commitFiles(map[string]string{"compose.yaml": webService, "sandbox.yaml": "network: {allow: [docs.company.example]}\n"})
	started := r.start("topic")

	const fetch = `curl -fsS https://docs.company.example http://docs.company.example
		curl -fsS --noproxy '' http://web; curl -s -w '%{http_connect}' https://other.company.example || true`
	assert.Equal(t, r.sh("topic", fetch), "reachedreachedinside403")
	assert.Check(t, !n.wasAsked("web") && !n.wasAsked("other.company.example"))
	assert.Check(t, !strings.Contains(r.sh("topic", "env"), "Quince7"))

	m.script(shellStep(`git commit -q --allow-empty -m "$ANTHROPIC_API_KEY"`), completeStep())
	run := r.runAgent("topic", 0, "complete", "--timeout", "3m")
	assertContains(t, r.lastSubject("topic"), "placeholder")
	assert.Check(t, cmp.Equal(m.last().Key, modelKey))
	assertContains(t, r.must("network", "log", "topic"), "api.company.example:443", "other.company.example:443")
	eventually(t, "the tunnels have closed", func() bool {
		return r.shIn("topic", "sandbox-gateway", "ls /tmp | grep -c -e tunnel -e pass || true") == "0"
	})
	r.assertHidesProxyPassword(started.Combined(), run.View)
}

func TestAProxyThatOnlyTheHostCanReachIsNamed(t *testing.T) {
	t.Parallel()
	n := newCompanyNetwork(t, "127.0.0.1")
	r := newRepo(t).with("HTTPS_PROXY=" + n.url())

	assertContains(t, r.start("topic").Stderr(), "cannot reach your proxy at localhost:"+n.port, "have it listen on")
	assert.Equal(t, r.sh("topic", "env | grep -ci _proxy || true"), "0")
}

func TestDockersOwnProxySettingLeavesTheServicesReachable(t *testing.T) {
	t.Parallel()
	n := newCompanyNetwork(t, "")
	r := newRepo(t)
	r.write("../.docker/config.json", fmt.Sprintf(`{"proxies": {"default": {"httpProxy": %q}}}`, n.url()))
	r.commitFiles(map[string]string{"compose.yaml": strings.ReplaceAll(webService, "${SANDBOX_NODE_IMAGE}", nodeImage())})
	r.start("topic")

	assert.Equal(t, r.sh("topic", "curl -fsS http://docs.company.example http://web"), "reachedinside")
	assert.Equal(t, r.shIn("topic", "web", "curl -fsS http://web"), "inside")
}
