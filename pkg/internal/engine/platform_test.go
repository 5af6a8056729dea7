package engine

import (
	"errors"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func TestBuildIsForOnePlatform(t *testing.T) {
	const amd, arm = "linux/amd64", "linux/arm64"
	for name, c := range map[string]struct {
		platform, variable string
		offered, want      types.StringList
		refusal            string
	}{
		"nothing said":            {},
		"the service's":           {platform: amd, variable: arm, want: types.StringList{amd}},
		"the variable's":          {variable: arm, offered: types.StringList{amd, arm}, want: types.StringList{arm}},
		"the only one offered":    {offered: types.StringList{arm}, want: types.StringList{arm}},
		"the builder's own":       {offered: types.StringList{amd, arm}},
		"one that is not offered": {variable: arm, offered: types.StringList{amd}, refusal: "has only linux/amd64"},
	} {
		t.Run(name, func(t *testing.T) {
			build := &types.BuildConfig{Platforms: c.offered}
			err := buildForOnePlatform(&types.Project{
				Services:    types.Services{"app": {Platform: c.platform, Build: build}},
				Environment: types.Mapping{names.PlatformVariable: c.variable},
			}, []string{"app"})
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			assert.NilError(t, err)
			assert.DeepEqual(t, build.Platforms, c.want)
		})
	}
}

func TestUnseenPathInEachEnginesWords(t *testing.T) {
	for message, want := range map[string]string{
		`invalid mount config for type "bind": bind source path does not exist: /srv/my app`:          "/srv/my app",
		`invalid mount config for type "bind": bind source path does not exist: /host_mnt/Volumes/x`:  "/Volumes/x",
		"Mounts denied: \nThe path /opt/shop is not shared from the host and is not known to Docker.": "/opt/shop",
		"no such image": "",
	} {
		path, isUnseen := UnseenPath(errors.New(message))
		assert.Check(t, path == want && isUnseen == (want != ""), message)
	}
}
