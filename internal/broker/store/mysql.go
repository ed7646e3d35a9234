package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// ErrBadDSN is a DSN that cannot name a database.
var ErrBadDSN = errors.New("write the database as USER:PASSWORD@tcp(HOST:3306)/NAME")

// writerIdleTimeout is how long the server lets a writer's connection be idle. Then the server drops
// the connection, which frees the locks of a leader that is frozen or cut off.
const writerIdleTimeout = 5 * time.Second

var urlForm = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+:]*://`)

func mysqlDialect() dialect {
	return dialect{
		goose: goose.DialectMySQL, migrations: "migrations/mysql", shared: true,
		forUpdate: " FOR UPDATE", useIndex: "FORCE INDEX (%s)",
		insert: "INSERT", onConflict: " ON DUPLICATE KEY UPDATE ", setColumn: "%[1]s = VALUES(%[1]s)",
		rowsPerStatement: 250,
	}
}

// OpenMySQL opens a MySQL or MariaDB database, which must exist, and makes its tables.
// The store can write only once it leads.
func OpenMySQL(ctx context.Context, dsn string) (*Store, error) {
	config, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	db, err := mysqlPool(config, 8, nil)
	if err != nil {
		return nil, err
	}
	silence := strconv.Itoa(int(writerIdleTimeout.Seconds()))
	// One connection is for the current write, and one for the heartbeat.
	writer, err := mysqlPool(config, 2, map[string]string{
		"wait_timeout": silence, "net_read_timeout": silence, "net_write_timeout": silence,
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	writer.SetConnMaxIdleTime(writerIdleTimeout / 2)
	s := newStore(mysqlDialect(), db, writer)
	if err := s.migrateLocked(ctx, config.DBName); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database %s at %s: %w", config.DBName, config.Addr, err), s.Close())
	}
	return s, nil
}

// parseDSN quotes no part of a DSN in its errors: any part of a mistyped one may be the password.
func parseDSN(dsn string) (*mysql.Config, error) {
	if urlForm.MatchString(dsn) {
		return nil, fmt.Errorf("the DSN is a URL; %w", ErrBadDSN)
	}
	config, err := mysql.ParseDSN(dsn)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the DSN or one of its options is malformed; %w", ErrBadDSN)
	case config.Net != "tcp" && config.Net != "tcp4" && config.Net != "tcp6" && config.Net != "unix":
		return nil, fmt.Errorf("the DSN has neither tcp(...) nor unix(...); %w", ErrBadDSN)
	case config.DBName == "":
		return nil, fmt.Errorf("the DSN names no database; %w", ErrBadDSN)
	}
	return config, nil
}

func mysqlPool(config *mysql.Config, connections int, variables map[string]string) (*sql.DB, error) {
	config = config.Clone()
	config.Timeout = cmp.Or(config.Timeout, 5*time.Second)
	config.ReadTimeout = cmp.Or(config.ReadTimeout, time.Minute)
	config.WriteTimeout = cmp.Or(config.WriteTimeout, time.Minute)
	config.ClientFoundRows, config.InterpolateParams, config.CheckConnLiveness = true, true, true
	config.Logger = &mysql.NopLogger{}
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	maps.Copy(config.Params, variables)
	// Whatever the server's defaults, a value that does not fit is an error, and tables have transactions.
	config.Params["sql_mode"], config.Params["autocommit"] = "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'", "1"
	// Text from tasks may be any bytes, so nothing may be converted on its way.
	if err := config.Apply(mysql.Charset("binary", "")); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxLifetime(3 * time.Minute)
	return db, nil
}

// migrateLocked migrates under a lock that ends with its connection, so a crash leaves no lock behind.
func (s *Store) migrateLocked(ctx context.Context, database string) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// A lock belongs to the whole server, and its name has at most 64 characters.
	lock := "gridbroker." + checksum.Of([]byte(database))[:32]
	var locked bool
	if err := conn.QueryRowContext(ctx, `SELECT GET_LOCK(?, 50)`, lock).Scan(&locked); err != nil {
		return err
	}
	if !locked {
		return errors.New("another gridbroker is still changing its tables; try again")
	}
	err = s.migrate(ctx)
	_, unlocking := conn.ExecContext(ctx, `DO RELEASE_LOCK(?)`, lock)
	return cmp.Or(err, unlocking)
}

// isTransient reports whether an error of MySQL can go away without a change to the database's set-up.
func isTransient(err error) bool {
	refusal, answered := errors.AsType[*mysql.MySQLError](err)
	if !answered {
		return true
	}
	// These classes of SQLSTATE are a refused login, and a missing table or privilege.
	class := string(refusal.SQLState[:2])
	return class != "28" && class != "42"
}
