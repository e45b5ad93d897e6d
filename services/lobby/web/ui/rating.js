/** @import { RatingChange } from "../net/http.js" */

/** @param {number} rating */
export const formatRating = (rating) => String(Math.round(rating));

/** @param {RatingChange} change */
export function formatRatingChange({ before, after }) {
  const gain = Math.round(after) - Math.round(before);
  return `${gain < 0 ? "−" : "+"}${Math.abs(gain)}`;
}
