// This is not a module, so it runs before the page is drawn, and the wrong theme never shows.
"use strict";

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;

addEventListener("DOMContentLoaded", () => {
  const root = document.documentElement;
  const button = document.getElementById("theme");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  const label = () => (button.textContent = isDark() ? "Light theme" : "Dark theme");
  button.addEventListener("click", () => {
    root.dataset.theme = localStorage.theme = isDark() ? "light" : "dark";
    label();
  });
  label();
  button.hidden = false;
});
