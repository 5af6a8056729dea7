package publish

import (
	"testing"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/compat"
)

func TestCompatibleStoredFiles(t *testing.T) { compat.AssertFileKept[progress](t, "publish.json") }
