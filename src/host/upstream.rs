//! Where history is fetched from, and with which credentials.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use patchgate_core::ci::variable as var;
use patchgate_git::{Remote, Repo};
use reqwest::Url;

/// The repository that changes are merged into.
pub struct Upstream {
    /// Its web address, which git accepts with `.git` added.
    pub url: Option<String>,
    /// Such as `OWNER/NAME`.
    pub path: String,
    pub default_branch: Option<String>,
    pub login: Option<Login>,
    /// The host's setting for a whole clone.
    pub whole_clone: &'static str,
}

/// What git is to fetch with.
pub struct Login {
    pub user: &'static str,
    pub token: String,
}

/// A key of git's configuration, and its value.
type Setting = (String, String);

impl Upstream {
    /// Whether the clone is of another repository on a server. A folder is taken for a mirror.
    pub fn is_fork(&self, repo: &Repo) -> bool {
        let Some(origin) = origin(repo) else { return false };
        let origin = origin.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
        let is_upstream = origin.strip_suffix(&self.path.to_lowercase()).is_some_and(|rest| rest.ends_with(['/', ':']));
        is_on_server(&origin) && !is_upstream
    }

    pub fn remote(&self, repo: &Repo) -> Option<Remote> {
        let url = self.fetch_url(repo)?;
        let headers = self.headers(repo, &url);
        // An empty value forgets the same header from the user's own settings; twice is refused.
        let mut settings: Vec<Setting> = headers.iter().map(|(key, _)| (key.clone(), String::new())).collect();
        if !headers.is_empty() {
            settings.push(("http.followRedirects".into(), "false".into()));
        }
        settings.extend(headers);
        let ca_file = var("PATCHGATE_CA_FILE").or_else(|| var("CI_SERVER_TLS_CA_FILE"));
        if let Some(path) = ca_file.and_then(|path| std::path::absolute(path).ok()) {
            settings.push(("http.sslCAInfo".into(), path.display().to_string()));
        }
        Some(Remote { url, settings })
    }

    fn fetch_url(&self, repo: &Repo) -> Option<String> {
        let origin = origin(repo)?;
        let web = self.url.as_ref().map(|url| format!("{url}.git"));
        if self.is_fork(repo) {
            web
        } else if origin.starts_with("file:") || origin.starts_with("http:") || origin.starts_with("https:") {
            Some(origin)
        } else if is_on_server(&origin) {
            // An SSH checkout's key is named in settings that are not to be run.
            web.filter(|_| self.login.is_some()).or(Some(origin))
        } else {
            Some(repo.workdir().unwrap_or(repo.raw().path()).join(origin).display().to_string())
        }
    }

    /// Only data is taken from the checkout's settings: the header that it was fetched with.
    fn headers(&self, repo: &Repo, url: &str) -> Vec<Setting> {
        let of_checkout = repo.settings(r"^http\..+\.extraheader$");
        if of_checkout.is_empty() { self.login_header(url).into_iter().collect() } else { of_checkout }
    }

    /// The token goes only to the host's own server.
    fn login_header(&self, url: &str) -> Option<Setting> {
        let Login { user, token } = self.login.as_ref()?;
        let server = Url::parse(self.url.as_ref()?).ok()?.origin().ascii_serialization() + "/";
        let header = format!("Authorization: Basic {}", BASE64_STANDARD.encode(format!("{user}:{token}")));
        url.starts_with(&server).then(|| (format!("http.{server}.extraheader"), header))
    }
}

fn origin(repo: &Repo) -> Option<String> {
    Some(repo.raw().find_remote("origin").ok()?.url().ok()?.to_owned())
}

/// `scheme://host/path` or `host:path`, but not a Windows drive.
fn is_on_server(url: &str) -> bool {
    url.split_once(':').is_some_and(|(before, _)| before.len() > 1 && before != "file" && !before.contains('/'))
}
