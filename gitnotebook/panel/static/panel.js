// Keeps the heartbeats live. The fragment comes from our own templates, already escaped.
const services = document.getElementById("services");

async function refresh() {
  try {
    const response = await fetch("services.html");
    if (!response.ok) throw new Error(response.statusText);
    services.innerHTML = await response.text();
    services.dataset.live = "yes";
  } catch {
    services.dataset.live = "no";
  }
  setTimeout(refresh, 2000);
}

setTimeout(refresh, 2000);
