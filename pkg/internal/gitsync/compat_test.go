package gitsync

import (
	"testing"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/compat"
)

func TestCompatibleStoredFiles(t *testing.T) {
	compat.AssertFileKept[state](t, "sync.json")
	compat.AssertFileKept[Snapshot](t, "scenario.json")
}
