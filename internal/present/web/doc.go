// Package web is the dashboard: pages made on the server, with charts in inline SVG and one small script.
//
// It is a client of the API, with the token of whoever has logged in, and so can show or do
// nothing that this token could not.
package web
