package disk

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestWhichImagesAreUnneeded(t *testing.T) {
	n := needs{
		sandboxes: []state.Record{{Identity: state.Identity{Project: "known"}}},
		users:     map[string]int{"used": 1}, latest: map[string]bool{"latest": true},
	}
	tags := []string{"tag"}
	for name, c := range map[string]struct {
		image namedImage
		goes  bool
	}{
		"a stopped sandbox has it":       {namedImage{engine.Image{Tags: tags}, "used"}, false},
		"a container has it":             {namedImage{engine.Image{InUse: true}, "1234"}, false},
		"the next sandbox would":         {namedImage{engine.Image{Tags: tags}, "latest"}, false},
		"superseded":                     {namedImage{engine.Image{Tags: tags}, "old"}, true},
		"rebuilt":                        {namedImage{engine.Image{Project: "known"}, "1234"}, true},
		"a sandbox's own":                {namedImage{engine.Image{Tags: tags, Project: "known"}, "app"}, false},
		"another user's sandbox's":       {namedImage{engine.Image{Tags: tags, Project: "held"}, "app"}, false},
		"a cleaned sandbox's":            {namedImage{engine.Image{Tags: tags, Project: "gone"}, "app"}, true},
		"a layer on a cleaned sandbox's": {namedImage{engine.Image{Tags: tags, OnBranch: true}, "latest"}, true},
	} {
		assert.Equal(t, n.whyUnneeded(c.image, map[string]bool{"held": true}) != "", c.goes, name)
	}
}

func TestTheCachesThatAreMissedLeastGoFirst(t *testing.T) {
	now := time.Now()
	n := needs{users: map[string]int{"of a stopped sandbox": 1}, lastUse: map[string]time.Time{"recent": now, "old": now.Add(-time.Hour)}}
	caches := []engine.Volume{
		{Name: "mounted", Size: 10, InUse: true}, {Name: "of a stopped sandbox", Size: 10}, {Name: "recent", Size: 10}, {Name: "old", Size: 10},
	}
	for limit, want := range map[int64][]string{40: nil, 39: {"old"}, 20: {"old", "recent"}, 0: {"old", "recent", "of a stopped sandbox"}} {
		surplus, rest := n.overLimit(caches, limit)
		var removed []string
		for _, cache := range surplus {
			removed = append(removed, cache.Name)
		}
		assert.DeepEqual(t, removed, want)
		assert.Equal(t, rest, int64(40-10*len(want)))
	}
}

func TestTrimIsDueWhenTheLimitChanges(t *testing.T) {
	t.Setenv("DOCKER_SANDBOX_HOME", t.TempDir())
	at := engine.Endpoint{Host: "unix:///test.sock"}
	assert.Assert(t, isTrimDue(at, 5))
	assert.Assert(t, !isTrimDue(at, 5))
	assert.Assert(t, isTrimDue(at, 6))
}
