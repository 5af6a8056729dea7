package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"path/filepath"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// loginVolume names an agent's login volume, for a user from withModelURLs.
func (u user) loginVolume(agent string) string {
	return fmt.Sprintf("docker-sandbox-login-%s-%s-%s", agent, u.run("id", "-u"), filepath.Base(u.home))
}

// inLogin runs a script in an agent's login volume.
func (u user) inLogin(agent, script string, args ...string) string {
	u.t.Helper()
	return u.run(append([]string{
		"docker", "run", "--rm", "--network", "none", "--volume", u.loginVolume(agent) + ":/login", "--workdir", "/login",
		nodeImage(), "sh", "-ec", script, "sh",
	}, args...)...)
}

// storeLogin writes what an agent's own login would, which needs a browser and an account.
func (u user) storeLogin(agent, file, content string) {
	u.t.Helper()
	u.inLogin(agent, `printf %s "$2" >"$1"; chown "$3" "$1"`, file, content, u.run("id", "-u"))
}

func expiredClaudeLogin(refreshToken string) string {
	return fmt.Sprintf(`{"claudeAiOauth": {"accessToken": "access-0", "refreshToken": %q, "expiresAt": %d, "scopes": ["user:inference"], "subscriptionType": "max"}}`,
		refreshToken, time.Now().Add(-time.Hour).UnixMilli())
}

// runTogether starts a run on each branch at once, and checks that all complete.
func (u user) runTogether(branches []string, flags ...string) {
	u.t.Helper()
	var runs []*process
	for _, branch := range branches {
		runs = append(runs, u.background(append([]string{"run", branch, "--prompt", "Work"}, flags...)...))
	}
	for _, run := range runs {
		assert.Check(u.t, cmp.Equal(run.wait(), 0))
	}
}

// modelWithTokenServer starts a sandbox for each branch, and one scripted API for them all.
// In those sandboxes, the name tokenHost leads to that API too, and its certificate is trusted.
// Their workspaces have the user's key for Claude, if there is one.
func (u user) modelWithTokenServer(tokenHost string, branches []string, steps ...step) model {
	u.t.Helper()
	certificate, key := selfSigned(u.t, tokenHost)
	u.write("token-server.pem", certificate)
	u.git("add", "token-server.pem")
	u.configure("env: [ANTHROPIC_API_KEY, NODE_EXTRA_CA_CERTS=/workspace/token-server.pem, CODEX_CA_CERTIFICATE=/workspace/token-server.pem]")
	for _, branch := range branches {
		u.start(branch)
	}
	m := u.modelWith([]string{"--env", "TLS_PEM=" + certificate + key}, steps...)
	for _, branch := range branches {
		network := u.resources("network", u.inspect(branch).Project)[0]
		u.run("docker", "network", "connect", "--alias", "model", "--alias", tokenHost, network, m.container)
	}
	return m
}

// refreshes returns the refresh tokens that the token server was given, in order.
func (m model) refreshes() []string {
	m.t.Helper()
	return decode[[]string](m.t, m.call("/refreshes", nil).Assert(m.t, icmd.Success).Stdout())
}

// selfSigned returns a certificate for host and its key, in PEM.
func selfSigned(t testing.TB, host string) (certificate, key string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	assert.NilError(t, err)
	fields := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: host}, DNSNames: []string{host},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, fields, fields, private.Public(), private)
	assert.NilError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	assert.NilError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}
