// Search takes a leading dash to mean "without this word", so look for an option such as --increasing by its name.
document.querySelector(".md-search__input").addEventListener("input", ({ target }) => {
  const query = target.value.replace(/(^|\s)--(?=\w)/g, "$1");
  if (query !== target.value) target.value = query;
});
