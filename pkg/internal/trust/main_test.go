package trust_test

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

type files = map[string]string

// assertRefusal checks that err has the given text, or is nil if that is "".
func assertRefusal(t *testing.T, err error, refusal string) {
	t.Helper()
	if refusal == "" {
		assert.NilError(t, err)
	} else {
		assert.ErrorContains(t, err, refusal)
	}
}
