// The link that `gridbroker ui` prints has the token after a #, which reaches no log.
if (location.hash.startsWith("#gb_")) {
  const form = document.getElementById("login");
  form.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  form.submit();
}
