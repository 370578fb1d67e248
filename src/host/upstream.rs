//! Where history is fetched from, and with which credentials.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use patchgate_git::{Remote, Repo};
use reqwest::Url;

use super::var;

/// The repository that changes are merged into.
pub struct Upstream {
    /// Its web address, which git accepts with `.git` added.
    pub url: Option<String>,
    /// Such as `OWNER/NAME`.
    pub path: String,
    pub default_branch: Option<String>,
    /// A user name and a token for fetching.
    pub login: Option<(&'static str, String)>,
    /// The host's setting for a whole clone.
    pub whole_clone: &'static str,
}

impl Upstream {
    /// Whether `origin` is another repository on a server. A folder is taken for a mirror.
    pub fn is_elsewhere(&self, origin: &str) -> bool {
        let origin = origin.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
        let is_upstream =
            ['/', ':'].iter().any(|before| origin.ends_with(&format!("{before}{}", self.path.to_lowercase())));
        is_on_server(&origin) && !is_upstream
    }

    pub fn remote(&self, repo: &Repo, origin: String) -> Option<Remote> {
        let web = self.url.as_ref().map(|url| format!("{url}.git"));
        let url = if self.is_elsewhere(&origin) {
            web.clone()?
        } else if !is_on_server(&origin) {
            let folder = repo.workdir().unwrap_or(repo.raw().path());
            if origin.starts_with("file:") { origin } else { folder.join(origin).display().to_string() }
        } else {
            // An SSH checkout's key is named in settings that are not to be run.
            web.clone().filter(|_| !origin.starts_with("http") && self.login.is_some()).unwrap_or(origin)
        };
        // Only data is taken from the checkout's settings: the header that it was fetched with.
        let mut settings = repo.settings(r"^http\..+\.extraheader$");
        let server = web.and_then(|web| Url::parse(&web).ok()).map(|web| web.origin().ascii_serialization() + "/");
        if let (true, Some(server), Some((user, token))) = (settings.is_empty(), server, &self.login)
            && url.starts_with(&server)
        {
            let header = format!("Authorization: Basic {}", BASE64_STANDARD.encode(format!("{user}:{token}")));
            settings.push((format!("http.{server}.extraheader"), header));
        }
        // An empty value forgets the same header from the user's own settings; twice is refused.
        let resets: Vec<_> = settings.iter().map(|(key, _)| (key.clone(), String::new())).collect();
        let no_redirects = (!settings.is_empty()).then(|| ("http.followRedirects".to_owned(), "false".to_owned()));
        let ca_file = var("PATCHGATE_CA_FILE").or_else(|| var("CI_SERVER_TLS_CA_FILE"));
        let ca_file = ca_file.and_then(|path| std::path::absolute(path).ok());
        let ca_file = ca_file.map(|path| ("http.sslCAInfo".to_owned(), path.display().to_string()));
        Some(Remote { url, settings: resets.into_iter().chain(settings).chain(no_redirects).chain(ca_file).collect() })
    }
}

/// `scheme://host/path` or `host:path`, but not a Windows drive.
fn is_on_server(url: &str) -> bool {
    url.split_once(':').is_some_and(|(before, _)| before.len() > 1 && before != "file" && !before.contains('/'))
}
