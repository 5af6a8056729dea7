package definition

import (
	"os"
	"testing"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }
