package gateway

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func TestOnlyListedAddressesLeaveTheForbiddenRanges(t *testing.T) {
	policy := Policy{Sandboxes: netip.MustParsePrefix("11.0.0.0/16")}
	for _, text := range []string{"example.com", "10.1.2.3:5432", "192.168.4.0/24", "fd00::1"} {
		host, err := config.ParseHost(text)
		assert.NilError(t, err)
		policy.Allow = append(policy.Allow, host)
	}
	forbidden := policy.Forbidden()
	for address, want := range map[string]bool{
		"10.1.2.2": true, "10.1.2.3": false, "10.1.2.4": true, "10.255.255.255": true, "192.168.4.255": false, "192.168.5.0": true,
		"fd00::1": false, "fd00::2": true, "127.0.0.1": true, "0.0.0.0": true, "11.0.3.1": true, "203.0.113.1": false,
	} {
		got := slices.ContainsFunc(forbidden, func(prefix netip.Prefix) bool { return prefix.Contains(netip.MustParseAddr(address)) })
		assert.Check(t, cmp.Equal(got, want), address)
	}
}

func TestAdviceNamesOnlySingleHostsThatAreStillDenied(t *testing.T) {
	var requests []Request
	for n, line := range []string{
		"request 10.0.0.2 later.test 443 unlisted", "request 10.0.0.2 later.test 443 allowed",
		"request 10.0.0.2 a.test 443 unlisted", "request 10.0.0.2 a.test 443 unlisted", "request 10.0.0.2 a.test 22 unlisted",
		"request 10.0.0.2 *.com 443 unlisted", "request 10.0.0.2 \x1b[2J 443 unlisted", "request 10.0.0.2 - - -", "Starting Squid",
	} {
		if request, ok := ParseRequest(time.Unix(int64(n), 0).Format(time.RFC3339Nano)+" "+line, map[string]string{"10.0.0.2": "app"}); ok {
			requests = append(requests, request)
		}
	}
	denied := Denied(requests, time.Time{})
	assert.Assert(t, cmp.Len(denied, 4))
	assert.Check(t, denied[0].Count == 2 && denied[0].Service == "app")
	advice := Advice(denied)
	assert.Check(t, strings.HasSuffix(advice, ":\n  - a.test\n  - a.test:22") && !strings.Contains(advice, "\x1b"), advice)
	assert.Check(t, cmp.Len(Denied(requests, time.Unix(6, 0)), 0))
}

func TestTextThatWouldBeSyntaxIsRefused(t *testing.T) {
	for _, key := range []string{`a"; return 200 "`, "a$host", "a\nb", `a\`} {
		_, err := NewKey(key)
		assert.Check(t, err != nil && !strings.Contains(err.Error(), key))
	}
	for _, address := range []string{"api.test", "ftp://api.test", "https://user:secret@api.test", "https://api.test/$uri", `https://api.test/"`, "https://api.test?a=b"} {
		_, err := NewRoute(address)
		assert.Check(t, err != nil, address)
	}
}
