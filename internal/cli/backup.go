package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/base/durable"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/backup"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/run/daemon"
	"github.com/gridbroker/gridbroker/units"
)

func (c *cli) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the whole state of a broker to one file",
		Long: `Write the whole state of a broker, running or not, to one file that only you can read.
FILE appears, or is replaced, only once the archive is complete and verified.`,
		Example: "  gridbroker backup broker-2027-01-15.tar",
		Args:    takes("FILE"),
		RunE:    c.action(func(ctx context.Context, args []string) error { return c.backup(ctx, args[0]) }),
	}
	cmd.AddCommand(c.restoreCommand())
	return cmd
}

// backupDocument is the answer of backup.
type backupDocument struct {
	File string      `json:"file"`
	Size units.Bytes `json:"size"`
}

func (c *cli) backup(ctx context.Context, path string) error {
	if _, err := os.Stat(c.settings.state); err != nil && c.settings.remote.urls == "" {
		return usagef("there is no state to back up: %w; pass --state DIR or --broker URL", textfile.PathError(c.settings.state, err))
	}
	if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
		return usagef("%s is not a plain file; name one, such as broker.tar", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".gridbroker-backup-")
	if err != nil {
		return badInput(textfile.PathError(path, err))
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	size, err := callWithRetry(ctx, c, func(broker *client.Client) (int64, error) { return downloadBackup(ctx, broker, draft) })
	if err != nil {
		return err
	}
	damaged, err := backup.Verify(io.NewSectionReader(draft, 0, size))
	if err != nil {
		return fmt.Errorf("the broker's archive did not arrive whole, so %s was not written: %w", path, err)
	}
	if _, err := os.Lstat(path); err == nil && len(damaged) > 0 {
		path += ".incomplete" // The earlier backup may have the only good copies.
	}
	if err := putInPlace(draft, path); err != nil {
		return err
	}
	if len(damaged) > 0 {
		return fmt.Errorf("%s was written without these files, which are damaged in the state folder:\n  %s",
			display.Line(path), display.Line(strings.Join(damaged, ", ")))
	}
	return c.answer(backupDocument{path, units.Bytes(size)}, fmt.Sprintf("Wrote and verified %s (%s).\n", display.Line(path), humanize.IBytes(uint64(size))))
}

func downloadBackup(ctx context.Context, broker *client.Client, draft *os.File) (size int64, _ error) {
	archive, err := broker.Backup(ctx)
	if err != nil {
		return 0, err
	}
	defer archive.Close()
	if err := draft.Truncate(0); err != nil {
		return 0, err
	}
	return io.Copy(io.NewOffsetWriter(draft, 0), archive)
}

// putInPlace renames a file so that a crash leaves the old one or the new, whole.
func putInPlace(draft *os.File, path string) error {
	if err := draft.Sync(); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return durable.SyncFolder(filepath.Dir(path))
}

func (c *cli) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Fill a new state folder, and database, from a backup",
		Long:    "Fill a new state folder from a backup. With --db its records go to that database, which must be empty.",
		Example: "  gridbroker restore broker-2027-01-15.tar --state /srv/gridbroker",
		Args:    takes("FILE"),
	}
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		if cmd.Flags().Changed("broker") {
			return usagef("restore fills a state folder, not a running broker; run it on the broker's host, with --state DIR")
		}
		c.settings.remote = remoteSettings{}
		return c.restore(ctx, args[0])
	})
	addDatabaseFlag(cmd)
	return cmd
}

func (c *cli) restore(ctx context.Context, path string) error {
	archive, err := os.Open(path)
	if err != nil {
		return badInput(textfile.PathError(path, err))
	}
	defer archive.Close()
	switch err := daemon.Restore(ctx, c.settings.state, c.settings.serve.db, archive); {
	case errors.Is(err, backup.ErrBadArchive):
		return usagef("%s: %w", path, err)
	case errors.Is(err, daemon.ErrSettings), errors.Is(err, store.ErrNotEmpty):
		return badInput(err)
	case err != nil:
		return err
	}
	return c.answer(map[string]string{"state": c.settings.state},
		fmt.Sprintf("Restored %s into %s. Its tokens are valid as they were at the backup.\n", display.Line(path), display.Line(c.settings.state)))
}
