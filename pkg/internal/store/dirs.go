package store

import (
	"fmt"
	"os"
	"path/filepath"
)

// homeVariable names a folder to use in place of the user's configuration and
// cache folders.
const homeVariable = "DOCKER_SANDBOX_HOME"

// UserDir returns the folder of the state that all repositories share.
func UserDir() (string, error) { return userDir(os.UserConfigDir, "") }

// CacheDir returns the folder of files that can be made again.
func CacheDir() (string, error) { return userDir(os.UserCacheDir, "cache") }

func userDir(system func() (string, error), belowHome string) (string, error) {
	if home := os.Getenv(homeVariable); home != "" {
		return filepath.Abs(filepath.Join(home, belowHome))
	}
	dir, err := system()
	if err != nil {
		return "", fmt.Errorf("%w; set %s to a folder for the plugin's state", err, homeVariable)
	}
	return filepath.Join(dir, "docker-sandbox"), nil
}
