package e2e

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"gotest.tools/v3/assert"
)

// The outside world's addresses. They exist only in the throwaway engine's network namespace.
const (
	publicAddress    = "203.0.113.10"
	privateAddress   = "10.99.0.10"
	linkLocalAddress = "169.254.7.7"
)

// outsideWorld is the engine's resolver, and a web server on ports 80, 443, 8080 and 8081
// of every address. Names end in .test, and their first label chooses the addresses.
type outsideWorld struct {
	certificate []byte   // of *.outside.test, in PEM
	asked       sync.Map // the names that were looked up
	sites       sync.Map // handlers by host name; the others answer "reached"
}

// needThrowawayEngine guards the tests that change the engine or its network.
func needThrowawayEngine(t testing.TB) {
	t.Helper()
	routes, err := exec.Command("ip", "route", "show", "default").Output()
	assert.Assert(t, err == nil && len(routes) == 0 && strings.Contains(os.Getenv("DOCKER_HOST"), "docker-sandbox-dev"),
		"this test needs the throwaway engine; see docs/development.md")
}

func outside(t testing.TB) *outsideWorld {
	t.Helper()
	needThrowawayEngine(t)
	world, err := startOutside()
	assert.NilError(t, err)
	return world
}

var startOutside = sync.OnceValues(func() (*outsideWorld, error) {
	for _, address := range []string{publicAddress, privateAddress, linkLocalAddress} {
		if out, err := exec.Command("ip", "address", "replace", address+"/32", "dev", "lo").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, out)
		}
	}
	w := &outsideWorld{}
	secure, err := w.tlsConfig()
	if err != nil {
		return nil, err
	}
	for _, port := range []string{":80", ":443", ":8080", ":8081"} {
		listener, err := net.Listen("tcp", port)
		if err != nil {
			return nil, err
		}
		if port == ":443" {
			listener = tls.NewListener(listener, secure)
		}
		go func() { _ = http.Serve(listener, w) }()
	}
	resolver, err := net.ListenPacket("udp", "127.0.0.1:53")
	if err == nil {
		go w.resolve(resolver)
	}
	return w, err
})

func (w *outsideWorld) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	if site, found := w.sites.Load(request.Host); found {
		site.(http.Handler).ServeHTTP(response, request)
		return
	}
	fmt.Fprint(response, "reached")
}

// tlsConfig makes the same certificate each time, so that the image that trusts it is built once.
func (w *outsideWorld) tlsConfig() (*tls.Config, error) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	fields := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "outside.test"}, DNSNames: []string{"*.outside.test"},
		NotBefore: time.Unix(0, 0), NotAfter: time.Unix(1<<32, 0), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(nil, fields, fields, key.Public(), key)
	w.certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}, err
}

func (w *outsideWorld) resolve(conn net.PacketConn) {
	special := map[string][]string{"private": {privateAddress}, "link": {linkLocalAddress}, "both": {privateAddress, linkLocalAddress}}
	for buffer := make([]byte, 4096); ; {
		n, from, err := conn.ReadFrom(buffer)
		var message dnsmessage.Message
		if err != nil || message.Unpack(buffer[:n]) != nil || len(message.Questions) != 1 {
			continue
		}
		question := message.Questions[0]
		name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
		w.asked.Store(name, true)
		message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
		addresses := special[strings.Split(name, ".")[0]]
		if !strings.HasSuffix(name, ".test") {
			message.RCode, addresses = dnsmessage.RCodeNameError, nil
		} else if addresses == nil {
			addresses = []string{publicAddress}
		}
		for _, address := range addresses {
			if question.Type == dnsmessage.TypeA {
				header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class, TTL: 60}
				message.Answers = append(message.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: netip.MustParseAddr(address).As4()}})
			}
		}
		if reply, err := message.Pack(); err == nil {
			_, _ = conn.WriteTo(reply, from)
		}
	}
}

func (w *outsideWorld) wasAsked(name string) bool {
	_, asked := w.asked.Load(name)
	return asked
}
