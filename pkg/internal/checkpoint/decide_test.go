package checkpoint

import (
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestOldAutomaticCheckpointsMakeWay(t *testing.T) {
	var x index
	x.add(Checkpoint{Name: "auto-2"}, "manual") // the user's
	for range 4 {
		x.add(Checkpoint{Reason: "before a round"}, "auto")
	}
	x.add(Checkpoint{}, "manual")
	x.dropOld(2, 3)
	var names []string
	for _, c := range x.Checkpoints {
		names = append(names, c.Name)
	}
	assert.Equal(t, strings.Join(names, " "), "auto-2 auto-3 auto-5 auto-6 manual-7")
}

func TestCheckName(t *testing.T) {
	for _, name := range []string{"v1.2", "before the migration", "é/$(x):y"} {
		assert.Check(t, CheckName(name))
	}
	for _, name := range []string{"", "-x", " x", "a\nb", "\x1b[2J", "\xff", strings.Repeat("x", 61)} {
		assert.Check(t, CheckName(name) != nil, "%q", name)
	}
}

func TestPlanRewind(t *testing.T) {
	data := map[string]string{"db": "copy"}
	x := index{Checkpoints: []Checkpoint{
		{Number: 1, Name: "code", CodeOnly: true}, {Number: 2, Name: "good", Copies: data}, {Number: 3, Name: "undo", Copies: data},
	}}
	whole := func(number int) state.Rewind {
		return state.Rewind{Checkpoint: number, UndoDue: true, CodeDue: true, DataDue: true, StartDue: true}
	}
	torn := state.Rewind{Checkpoint: 2, DataDue: true, DataIsTorn: true, StartDue: true, Undo: "undo"}
	replaced := state.Rewind{Checkpoint: 2, StartDue: true, Undo: "undo"}
	for name, c := range map[string]struct {
		last    *state.Rewind
		options RewindOptions
		want    state.Rewind
		refusal string
	}{
		"the newest":         {want: whole(3)},
		"the code alone":     {options: RewindOptions{CodeOnly: true}, want: state.Rewind{Checkpoint: 3, UndoDue: true, CodeDue: true, StartDue: true}},
		"the data alone":     {options: RewindOptions{DataOnly: true}, want: state.Rewind{Checkpoint: 3, UndoDue: true, DataDue: true, StartDue: true}},
		"data that it lacks": {options: RewindOptions{Name: "code", DataOnly: true}, refusal: "holds no data"},
		"an unknown name":    {options: RewindOptions{Name: "god"}, refusal: "it has undo, good, code"},

		"again, just after its own checkpoint": {last: new(whole(2)), want: whole(2)},
		"again, in the data":                   {last: &torn, want: torn},
		"again, in the start":                  {last: &replaced, want: replaced},
		"back, from the start":                 {last: &replaced, options: RewindOptions{Name: "undo"}, want: whole(3)},
		"back, from torn data": {
			last: &torn, options: RewindOptions{Name: "undo"},
			want: state.Rewind{Checkpoint: 3, CodeDue: true, DataDue: true, DataIsTorn: true, StartDue: true, Undo: "undo"},
		},
		"leaving the data torn": {last: &torn, options: RewindOptions{Name: "code"}, refusal: "has not finished"},
	} {
		t.Run(name, func(t *testing.T) {
			_, plan, err := planRewind(state.Record{Pending: state.Pending{Rewind: c.last}}, x, c.options, true)
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			assert.NilError(t, err)
			assert.Equal(t, plan, c.want)
		})
	}
}

func TestSourcesAndTheirWriters(t *testing.T) {
	volume := func(key string) types.ServiceVolumeConfig {
		return types.ServiceVolumeConfig{Type: types.VolumeTypeVolume, Source: key}
	}
	bind := func(path string, readOnly bool) types.ServiceVolumeConfig {
		return types.ServiceVolumeConfig{Type: types.VolumeTypeBind, Source: path, ReadOnly: readOnly}
	}
	p := &types.Project{
		Volumes: types.Volumes{"db": {}, "packages": {}, "team": {External: true}, "sandbox-git": {}, "tools": {}},
		Services: types.Services{
			"workspace": {Volumes: []types.ServiceVolumeConfig{bind("/code", false), volume("packages"), volume("sandbox-git")}},
			"db":        {Volumes: []types.ServiceVolumeConfig{volume("db"), bind("/code/init", true), volume("team")}},
			"files":     {Volumes: []types.ServiceVolumeConfig{bind("/code/uploads", false), bind("/elsewhere", false)}},
			"plain":     {},
		},
		DisabledServices: types.Services{"admin": {Volumes: []types.ServiceVolumeConfig{volume("tools")}}},
	}
	sources := possibleSources(p, "/code")
	assert.DeepEqual(t, namesOf(sources), []string{"db", "tools", "./uploads"})
	assert.DeepEqual(t, sharedVolumes(p), []string{"team"})

	containers := []engine.Container{
		{ID: "workspace", Service: "workspace", Running: true},
		{ID: "agent", Service: "workspace", OneOff: true, Running: true},
		{ID: "helper", Service: "workspace", OneOff: true, Helper: true, Running: true},
		{ID: "db", Service: "db", Running: true},
		{ID: "files", Service: "files"},
		{ID: "plain", Service: "plain", Running: true},
	}
	others, workspace := writers(containers, sources[:1])
	assert.DeepEqual(t, others, []engine.Container{containers[1], containers[3]})
	assert.Equal(t, len(workspace), 0)
	_, workspace = writers(containers, sources)
	assert.DeepEqual(t, workspace, containers[:1])
}

func TestIncludedFilesFollowTheSandboxsAddresses(t *testing.T) {
	book := func(site string, port int) address.Book {
		return address.Book{Site: site, Routes: []address.Route{{Original: 3000, Published: port, Scheme: "http"}}}
	}
	const file = "URL=http://one.localhost:21000/x\nDB=localhost:21000\nMINE=localhost:3000\n"
	then := book("one.localhost", 21000)
	assert.Equal(t, string(readdress([]byte(file), then, then)), file)
	assert.Equal(t, string(readdress([]byte(file), then, book("", 22000))),
		"URL=http://localhost:22000/x\nDB=localhost:22000\nMINE=localhost:22000\n")
}
