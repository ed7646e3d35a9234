package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// The user's cache folder keeps the checksums of each application's large inputs, so that a retry can tell
// whether they have changed without reading them. A cache that is lost or torn costs only that reading.

func checksumCachePath(source api.Source) (string, error) {
	folder, err := userFolder("XDG_CACHE_HOME", ".cache")
	name := checksum.Of(fmt.Appendf(nil, "%q %q %q", source.File, source.Folder, source.Inputs))
	return filepath.Join(folder, "checksums", name+".json"), err
}

func cachedChecksums(source api.Source) checksum.Memo {
	var memo checksum.Memo
	if path, err := checksumCachePath(source); err == nil {
		if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &memo) == nil && memo != nil {
			return memo
		}
	}
	return checksum.Memo{}
}

// cacheChecksums keeps what a memo knows of some inputs, which are given as paths by checksum.
func cacheChecksums(source api.Source, memo checksum.Memo, inputs map[string]string) {
	memo = maps.Clone(memo)
	maps.DeleteFunc(memo, func(_ string, known checksum.Remembered) bool { return inputs[known.Checksum] == "" })
	path, err := checksumCachePath(source)
	if err != nil || len(memo) == 0 || !canReadAgain(source) || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	if text, err := json.Marshal(memo); err == nil {
		_ = os.WriteFile(path, text, 0o600)
	}
}
