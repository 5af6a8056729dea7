package timezone

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const berlinRule = "CET-1CEST,M3.5.0,M10.5.0/3"

func TestFind(t *testing.T) {
	root, now := t.TempDir(), time.Now().In(time.FixedZone("", -(3*60+30)*60))
	assert.Equal(t, find("", root, now), Zone{Rule: "<-0330>+03:30"})
	assert.Equal(t, find("", root, now.In(time.FixedZone("", 7200))), Zone{Rule: "<+0200>-02:00"})

	berlin := filepath.Join(root, "usr/share/zoneinfo/Europe/Berlin")
	assert.NilError(t, os.MkdirAll(filepath.Dir(berlin), 0o755))
	assert.NilError(t, os.WriteFile(berlin, []byte("TZif2\x00\n\x01\n"+berlinRule+"\n"), 0o644))
	assert.NilError(t, os.Mkdir(filepath.Join(root, "etc"), 0o755))
	assert.NilError(t, os.Symlink("../usr/share/zoneinfo/Europe/Berlin", filepath.Join(root, "etc/localtime")))
	inBerlin := Zone{Name: "Europe/Berlin", Rule: berlinRule}
	for variable, want := range map[string]Zone{
		"": inBerlin, "Europe/Berlin": inBerlin, ":Europe/Berlin": inBerlin, ":/etc/localtime": inBerlin,
		"/usr/share/zoneinfo/Europe/Berlin": inBerlin,
		berlinRule:                          {Rule: berlinRule},
		"Mars/Olympus":                      {Name: "Mars/Olympus", Rule: "<-0330>+03:30"},
		"no zone; at all":                   {Rule: "<-0330>+03:30"},
	} {
		assert.Check(t, cmp.Equal(find(variable, root, now), want), variable)
	}
}

func TestVariables(t *testing.T) {
	zone := Zone{Name: "Europe/Berlin", Rule: berlinRule}
	assert.DeepEqual(t, zone.Variables(&Support{Name: "Europe/Berlin"}), []string{"TZ=Europe/Berlin"})
	assert.DeepEqual(t, zone.Variables(&Support{Name: "Asia/Tokyo"}), []string{"TZ=" + berlinRule})
	assert.DeepEqual(t, zone.Variables(&Support{}), []string{"TZ=" + berlinRule})
	assert.Check(t, zone.Variables(&Support{HasOwn: true}) == nil && zone.Variables(nil) == nil)
}
