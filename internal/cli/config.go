package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/gridbroker/gridbroker/internal/base/homedir"
)

// configKeys lists the keys of a config file. An application's limits are not among them: a forgotten config file
// must not raise the budget that the application's own file states.
func configKeys() []string {
	return []string{"state", "grid", "local", "json", "log-level", "algorithm", "notify",
		"broker", "token-file", "ca-file", "site", "listen", "db", "tls-cert", "tls-key", "insecure"}
}

// readConfig gives the settings of a YAML file. With no path it reads the
// default file, if there is one.
func readConfig(path string) (map[string]any, error) {
	if path == "" {
		folder, homeErr := userFolder("XDG_CONFIG_HOME", ".config")
		path = filepath.Join(folder, "config.yaml")
		if _, statErr := os.Stat(path); homeErr != nil || statErr != nil {
			return nil, nil
		}
	}
	file := viper.New()
	file.SetConfigFile(path)
	file.SetConfigType("yaml")
	if err := file.ReadInConfig(); err != nil {
		return nil, fmt.Errorf("config file %s: %w", path, err)
	}
	config := map[string]any{}
	for _, written := range slices.Sorted(slices.Values(file.AllKeys())) {
		key := strings.ReplaceAll(written, "_", "-")
		value, err := configValue(key, file.Get(written), filepath.Dir(path))
		if err != nil {
			return nil, fmt.Errorf("config file %s: %w", path, err)
		}
		config[key] = value
	}
	return config, nil
}

func configValue(key string, value any, folder string) (string, error) {
	if !slices.Contains(configKeys(), key) {
		return "", fmt.Errorf("unknown key %q; the keys are %s", key, strings.Join(configKeys(), ", "))
	}
	if key == "local" || key == "json" || key == "insecure" {
		return fmt.Sprint(value), nil
	}
	text, isText := value.(string)
	if !isText || text == "" {
		return "", fmt.Errorf("%s needs one piece of text; put it in quotes if it looks like a number", key)
	}
	if slices.Contains([]string{"state", "grid", "token-file", "ca-file", "site", "tls-cert", "tls-key"}, key) {
		return homedir.Resolve(folder, text)
	}
	return text, nil
}
