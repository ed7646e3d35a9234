// Package mysqltest gives tests a real MariaDB or MySQL: a fresh database on the server
// that .ci/services/mariadb or mysql starts, or a private server that they may kill.
package mysqltest
