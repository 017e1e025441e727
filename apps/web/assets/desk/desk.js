// Fits each card's frame to what is in it. That one number is all that the page takes from a card.

const TALLEST = 1200;

addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll("iframe")].find((frame) => frame.contentWindow === source);
  if (frame?.matches(".desk-frame") && Number.isFinite(data)) frame.height = `${Math.min(Math.max(data, 0), TALLEST)}`;
});
