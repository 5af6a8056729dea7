//go:build long

package e2e

import "testing"

func TestHooksRunInOrderInMountMode(t *testing.T) {
	t.Parallel()
	assertHooksRunInOrder(t, "mount")
}

func TestPostSyncInRunsForACommitThatArrivesDuringARoundInCopyMode(t *testing.T) {
	t.Parallel()
	assertPostSyncInRunsBetweenRounds(t, "copy")
}
