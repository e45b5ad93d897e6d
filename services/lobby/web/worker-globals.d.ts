/** What the server tells the service worker of its release. */
declare const RELEASE: {
  /** The path under which its files are. */
  assets: string;
  page: string;
  /** The page's Content-Security-Policy. */
  policy: string;
  /** The path patterns that have a screen. */
  paths: string[];
  /** The lobby's files, by language. */
  files: Record<string, string[]>;
};
