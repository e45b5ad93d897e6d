export default {
  "projector.boards": "Top boards",
  "projector.exit": "Leave this view",
  "projector.choosing": "Choosing their secrets",
};
