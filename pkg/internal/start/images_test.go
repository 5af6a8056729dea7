package start

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestTheUsersShellAddsToTheImagesPath(t *testing.T) {
	imageEnv, shellEnv := parseShellProbe("PATH=/opt/go/bin:/usr/bin\x00LANG=C\x00\x00--\x00" +
		"PATH=/home/dev/.nvm/bin:/usr/bin:/usr/games\x00LANG=C\x00NVM_DIR=/home/dev/.nvm\x00SHLVL=1\x00HOME=/home/dev\x00")
	assert.DeepEqual(t, shellEnv, map[string]string{"PATH": "/home/dev/.nvm/bin:/opt/go/bin:/usr/bin", "NVM_DIR": "/home/dev/.nvm"})
	assert.Equal(t, imageEnv["PATH"]+" "+imageEnv["LANG"], shellEnv["PATH"]+" C")
}
