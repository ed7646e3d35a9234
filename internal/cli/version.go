package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/spf13/cobra"
)

// versionDocument is the answer of `version`.
type versionDocument struct {
	Version string `json:"version"`
	// Commit ends in "+changes" for a build of a changed tree.
	Commit       string `json:"commit"`
	StoredFormat int    `json:"stored_format"`
	Platform     string `json:"platform"`
}

func thisVersion() versionDocument {
	v := versionDocument{Version: "unknown", Commit: "unknown", StoredFormat: store.Format, Platform: runtime.GOOS + "/" + runtime.GOARCH}
	build, known := debug.ReadBuildInfo()
	if !known {
		return v
	}
	// A module that was fetched has its commit only at the end of a pseudo-version.
	v.Version = cmp.Or(build.Main.Version, v.Version)
	v.Commit = cmp.Or(regexp.MustCompile(`\b[0-9a-f]{12}$`).FindString(v.Version), v.Commit)
	for _, setting := range build.Settings {
		switch {
		case setting.Key == "vcs.revision":
			v.Commit = setting.Value
		case setting.Key == "vcs.modified" && setting.Value == "true":
			v.Commit += "+changes"
		}
	}
	return v
}

func (v versionDocument) String() string {
	return fmt.Sprintf("gridbroker %s for %s\ncommit %s\nstored format %d\n", v.Version, v.Platform, v.Commit, v.StoredFormat)
}

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Name this build's commit, and the format that it stores",
		Example: "  gridbroker version",
		Args:    takes(),
		RunE:    c.action(func(context.Context, []string) error { return c.answer(thisVersion(), thisVersion().String()) }),
	}
}
