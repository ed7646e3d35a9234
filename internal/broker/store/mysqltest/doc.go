// Package mysqltest gives tests a real MariaDB: a fresh database on the server
// that .ci/services/mariadb starts, or a private server that they may kill.
package mysqltest
