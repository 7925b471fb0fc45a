const filter = document.querySelector("#filter");
const dialog = document.querySelector("dialog");
const stage = dialog.querySelector("div");
let photoNumber = 0;

function applyFilter() {
  const wanted = { grade: filter.grade.value, label: filter.label.value, look: filter.look.checked };
  const tubers = [...document.querySelectorAll("#gallery figure, #rows [data-grade]")];
  for (const tuber of tubers) {
    const differs = ["grade", "label"].some(key => wanted[key] && wanted[key] !== tuber.dataset[key]);
    tuber.hidden = differs || (wanted.look && !("look" in tuber.dataset));
  }
  const terms = [wanted.grade && `grade ${wanted.grade}`, wanted.label && `class ${wanted.label}`, wanted.look && "needs a look"];
  const shown = tubers.filter(tuber => !tuber.hidden).length;
  for (const note of document.querySelectorAll(".filter-note")) {
    note.hidden = !terms.some(Boolean);
    note.textContent = `The tubers are filtered by ${terms.filter(Boolean).join(", ")}: ${shown} of the ${tubers.length} on this page.`;
  }
  // The history keeps the filter, since a browser restores a form on Back without a change event.
  history.replaceState(wanted, "");
}

function restoreFilter() {
  filter.grade.value = history.state?.grade ?? "";
  filter.label.value = history.state?.label ?? "";
  filter.look.checked = history.state?.look ?? false;
  applyFilter();
}

function show(content, isPhoto) {
  stage.replaceChildren(...content);
  dialog.querySelector("#overlay").hidden = isPhoto;
  dialog.querySelector("#leaf").hidden = !isPhoto;
  if (!dialog.open) dialog.showModal();
}

function showPhoto(link) {
  if (!link) return;
  photoNumber = Number(link.id.replace("photo-", ""));
  const picture = new Image();
  picture.src = link.querySelector("img")?.src ?? link.href;
  picture.alt = "Keep the folder report_pictures beside this page to see this photo.";
  const name = document.createElement("p");
  name.textContent = link.title;
  show([picture, name], true);
}

addEventListener("click", event => {
  const crop = event.target.closest("#gallery .crop");
  const link = event.target.closest("[data-photo]");
  const leaf = event.target.closest("#leaf button");
  if (crop) show([crop.parentElement.cloneNode(true)], false);
  if (leaf) showPhoto(document.getElementById(`photo-${photoNumber + Number(leaf.value)}`));
  if (link) {
    event.preventDefault();
    showPhoto(link.id ? link : document.querySelector(link.hash));
  }
});
filter.addEventListener("change", applyFilter);
addEventListener("hashchange", applyFilter);
addEventListener("pageshow", restoreFilter);
